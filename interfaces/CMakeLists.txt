# `make interfaces` copies this beside each package's definitions, and names it with -DPACKAGE.
cmake_minimum_required(VERSION 3.21)
project(${PACKAGE})

configure_file(package.xml.in ${CMAKE_SOURCE_DIR}/package.xml)
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)

file(GLOB definitions RELATIVE ${CMAKE_SOURCE_DIR} msg/* srv/*)
rosidl_generate_interfaces(${PACKAGE} ${definitions} DEPENDENCIES std_msgs geometry_msgs)
ament_package()

# The ROS wheels name include folders that exist only where they were built.
get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "__rosidl_generator_py$")
set_property(TARGET ${imported} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
