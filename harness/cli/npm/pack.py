#!/usr/bin/env python3
"""Makes the npm packages from the wheels in a folder: `pack.py FOLDER`.

Each wheel gives the package of its platform, and one more package holds the launcher. They are written beside the wheels.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from email import message_from_bytes
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
NAME = "mcp-verdict"
# Node's names for each platform, and how a wheel's name ends for it.
PLATFORMS = {
    ("linux", "x64"): r"linux\w*_x86_64",
    ("linux", "arm64"): r"linux\w*_aarch64",
    ("darwin", "x64"): r"macosx\w*_x86_64",
    ("darwin", "arm64"): r"macosx\w*_arm64",
    ("win32", "x64"): r"win_amd64",
}


def pack(manifest: dict[str, Any], files: dict[str, bytes], program: str, out: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (files | {"package.json": json.dumps(manifest, indent=2).encode()}).items():
            Path(folder, name).write_bytes(content)
        Path(folder, program).chmod(0o755)
        shutil.copy(HERE.parent / "LICENSE", folder)
        subprocess.run(["npm", "pack", "--silent", "--pack-destination", out], cwd=folder, check=True)


def pack_platform(wheel: Path) -> tuple[str, dict[str, str]]:
    """Gives the package's name, and what all the packages have in common."""
    platform = next((key for key, ending in PLATFORMS.items() if re.search(f"{ending}$", wheel.stem)), None)
    if platform is None:
        sys.exit(f"error: {wheel.name} is for no platform that has an npm package")
    system, cpu = platform
    program = NAME + (".exe" if system == "win32" else "")
    with zipfile.ZipFile(wheel) as archive:
        binary, metadata = (archive.read(next(name for name in archive.namelist() if name.endswith(f"/{end}"))) for end in (program, "METADATA"))
    about = message_from_bytes(metadata)
    common = {"version": about["Version"], "description": about["Summary"], "license": "MIT"}
    is_musl = "musllinux" in wheel.stem
    name = f"{NAME}-{system}-{cpu}" + ("-musl" if is_musl else "")
    libc = {"libc": ["musl" if is_musl else "glibc"]} if system == "linux" else {}
    pack({"name": name, **common, "os": [system], "cpu": [cpu], **libc, "preferUnplugged": True}, {program: binary}, program, wheel.parent)
    return name, common


def main() -> None:
    out = Path(sys.argv[1]).resolve()
    by_name = dict(pack_platform(wheel) for wheel in sorted(out.glob("mcp_verdict-*.whl")))
    packed = list(by_name.values())
    if not packed or any(common != packed[0] for common in packed):
        sys.exit(f"error: {out} must have wheels, and all of one version")
    manifest = {
        "name": NAME,
        **packed[0],
        "bin": {NAME: "launcher.js"},
        "engines": {"node": ">=18"},
        # `npm ci` refuses a lock file that lacks one of these, so only those that exist are listed.
        "optionalDependencies": dict.fromkeys(by_name, packed[0]["version"]),
    }
    files = {"launcher.js": (HERE / "launcher.js").read_bytes(), "README.md": (HERE.parents[2] / "README.md").read_bytes()}
    pack(manifest, files, "launcher.js", out)


if __name__ == "__main__":
    main()
