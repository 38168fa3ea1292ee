//! The fields of an Ignition config, in specs 2 and 3 together.

use crate::validate::shape::Shape;
use crate::validate::shape::Shape::*;

const TEXTS: Shape = List(&Text);
const MAPS: Shape = List(&Open(&[]));
const OWNER: Shape = Struct(&[("id", Int), ("name", Text)]);

const RESOURCE: Shape = Struct(&[
    ("compression", Text),
    ("httpHeaders", MAPS),
    ("source", Text),
    ("verification", Struct(&[("hash", Text)])),
]);

const FILE: Shape = Struct(&[
    // A switch in spec 2, and a list in spec 3.
    ("append", Any),
    ("contents", RESOURCE),
    // Spec 3 has no such field, but OpenShift's own examples keep it, and it does no harm.
    ("filesystem", Any),
    ("group", OWNER),
    ("mode", Int),
    ("overwrite", Bool),
    ("path", Text),
    ("user", OWNER),
]);

const DIRECTORY: Shape = Struct(&[
    ("filesystem", Any),
    ("group", OWNER),
    ("mode", Int),
    ("overwrite", Bool),
    ("path", Text),
    ("user", OWNER),
]);

const LINK: Shape = Open(&[
    ("group", OWNER),
    ("hard", Bool),
    ("overwrite", Bool),
    ("path", Text),
    ("target", Text),
    ("user", OWNER),
]);

const PARTITION: Shape = Open(&[
    ("label", Text),
    ("number", Int),
    ("sizeMiB", Int),
    ("startMiB", Int),
]);

const DISK: Shape = Open(&[
    ("device", Text),
    ("partitions", List(&PARTITION)),
    ("wipeTable", Bool),
]);

const FILESYSTEM: Shape = Open(&[
    ("device", Text),
    ("format", Text),
    ("label", Text),
    ("mountOptions", TEXTS),
    ("path", Text),
    ("wipeFilesystem", Bool),
]);

const UNIT: Shape = Struct(&[
    ("contents", Text),
    (
        "dropins",
        List(&Struct(&[("contents", Text), ("name", Text)])),
    ),
    ("enable", Any),
    ("enabled", Bool),
    ("mask", Bool),
    ("name", Text),
]);

const USER: Shape = Struct(&[
    ("create", Any),
    ("gecos", Text),
    ("groups", TEXTS),
    ("homeDir", Text),
    ("name", Text),
    ("noCreateHome", Bool),
    ("noLogInit", Bool),
    ("noUserGroup", Bool),
    ("passwordHash", Text),
    ("primaryGroup", Text),
    ("shell", Text),
    ("shouldExist", Bool),
    ("sshAuthorizedKeys", TEXTS),
    ("system", Bool),
    ("uid", Int),
]);

pub const RESOURCES: Shape = List(&RESOURCE);

pub const CONFIG: Shape = Struct(&[
    (
        "ignition",
        Struct(&[
            ("config", Open(&[])),
            ("proxy", Any),
            ("security", Open(&[])),
            ("timeouts", Open(&[])),
            ("version", Text),
        ]),
    ),
    ("kernelArguments", Any),
    ("networkd", Any),
    (
        "passwd",
        Struct(&[("groups", MAPS), ("users", List(&USER))]),
    ),
    (
        "storage",
        Struct(&[
            ("directories", List(&DIRECTORY)),
            ("disks", List(&DISK)),
            ("files", List(&FILE)),
            ("filesystems", List(&FILESYSTEM)),
            ("links", List(&LINK)),
            ("luks", Any),
            ("raid", MAPS),
        ]),
    ),
    ("systemd", Struct(&[("units", List(&UNIT))])),
]);
