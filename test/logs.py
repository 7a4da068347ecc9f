"""Writing a drive as other programs do. Each frame is an RGB image, a steering and a speed."""

import json
from datetime import datetime, timedelta

import cv2
import numpy as np
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_typestore

MILLISECONDS = 100


def _save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), image[..., ::-1])


def _record(name, steering, speed):
    return {"cam/image_array": name, "user/angle": steering, "user/throttle": speed}


def write_tub(folder, frames, deleted=(), milliseconds=MILLISECONDS):
    lines = []
    for index, (image, *command) in enumerate(frames):
        _save(folder / "images" / (name := f"{index}_cam_image_array_.jpg"), image)
        own = {"_index": index, "_timestamp_ms": 1_700_000_000_000 + index * milliseconds}
        lines.append(json.dumps(own | _record(name, *command) | {"user/mode": "user"}) + "\n")
    paths = [f"catalog_{n}.catalog" for n in range(12)]
    for path, part in zip(paths, np.array_split(lines, len(paths)), strict=True):
        (folder / path).write_text("".join(part))
    manifest = [["cam/image_array"], ["image_array"], {}, {}]
    manifest += [{"paths": paths, "deleted_indexes": list(deleted)}]
    (folder / "manifest.json").write_text("".join(json.dumps(line) + "\n" for line in manifest))
    return folder


def write_old_tub(folder, frames, deleted=()):
    for index, (image, *command) in enumerate(frames):
        _save(folder / (name := f"{index}_cam-image_array_.jpg"), image)
        record = _record(name, *command) | {"milliseconds": index * MILLISECONDS}
        (folder / f"record_{index}.json").write_text(json.dumps(record))
    (folder / "exclude.json").write_text(json.dumps(list(deleted)))
    return folder


def write_udacity(folder, frames):
    lines = []
    for index, (image, steering, speed) in enumerate(frames):
        time = datetime(2018, 7, 16, 23, 59, 59) + timedelta(milliseconds=index * MILLISECONDS)
        stem = time.strftime("%Y_%m_%d_%H_%M_%S_%f")[:-3]
        names = [f"{camera}_{stem}.jpg" for camera in ("center", "left", "right")]
        for name in names:
            _save(folder / "IMG" / name, image)
        paths = [f"C:\\Users\\Zoë\\my track\\IMG\\{name}" for name in names]
        lines.append(",".join([*paths, f"{steering},1,0,{speed / 0.44704}\n"]))
    (folder / "driving_log.csv").write_text("".join(lines), "cp1252")
    return folder


def write_airsim(folder, frames):
    """The car goes north, a metre right of the origin."""
    header = "VehicleName TimeStamp POS_X POS_Y POS_Z Q_W Q_X Q_Y Q_Z Throttle Steering Brake Gear"
    lines = [f"{header} Handbrake RPM Speed ImageFile"]
    for index, (image, steering, speed) in enumerate(frames):
        _save(folder / "images" / (name := f"img_Car_0_0_{index}.png"), image)
        place = f"{1_600_000_000_000 + index * MILLISECONDS} {5 + index * 0.9} 1 0 1 0 0 0"
        lines.append(f"Car {place} 1 {steering} 0 {-1 if speed < 0 else 2} 0 900 {speed} {name}")
    (folder / "airsim_rec.txt").write_text("\n".join(lines).replace(" ", "\t") + "\n")
    return folder


def write_ros1(folder, frames):
    """Its Twists are those of the default car."""
    folder.mkdir()
    store = get_typestore(Stores.ROS1_NOETIC)
    picture, twist = "sensor_msgs/msg/Image", "geometry_msgs/msg/Twist"
    time, vector = (
        store.types["builtin_interfaces/msg/Time"],
        store.types["geometry_msgs/msg/Vector3"],
    )
    with Writer(folder / "drive.bag") as writer:
        camera = writer.add_connection("camera/image_raw", picture, typestore=store)
        commands = writer.add_connection("/cmd_vel", twist, typestore=store)
        for index, (image, steering, speed) in enumerate(frames):
            stamp, (height, width, _) = (index + 1) * MILLISECONDS * 10**6, image.shape
            header = store.types["std_msgs/msg/Header"](index, time(*divmod(stamp, 10**9)), "cam")
            shown = store.types[picture](header, height, width, "rgb8", 0, 3 * width, image.ravel())
            turn = speed * np.tan(-0.35 * steering) / 2.7
            command = store.types[twist](vector(speed, 0, 0), vector(0, 0, turn))
            writer.write(camera, stamp, store.serialize_ros1(shown, picture))
            writer.write(commands, stamp + 1, store.serialize_ros1(command, twist))
    return folder
