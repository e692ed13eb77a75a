exports_files([
    "LICENSE",
    "VERSION",
])
