"""QEMU guests made from Debian's packages."""
