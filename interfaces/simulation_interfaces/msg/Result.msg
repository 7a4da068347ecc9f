uint8 result
string error_message
