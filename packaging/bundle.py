"""Turns an installed stage into a tarball that needs nothing but glibc 2.17.

usage: bundle.py INSTALLED_TREE CONDA_PREFIX OUTPUT_FOLDER

It runs in the compiler's conda environment, which has patchelf and sets READELF and STRIP.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterable
from pathlib import Path

OLDEST_GLIBC = (2, 17)
COMPILED_IN = ("cli11", "nlohmann_json", "tomlplusplus")
OF_GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util))\.so\.\d+")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def copy_libraries(program: Path, prefix: Path, folder: Path) -> list[Path]:
    """All that the program needs, however indirectly, and that is not part of glibc."""
    folder.mkdir(parents=True)
    binaries = [program]
    for binary in binaries:
        for name in output_of("patchelf", "--print-needed", binary).split():
            if not OF_GLIBC.fullmatch(name) and not (folder / name).exists():
                binaries.append(Path(shutil.copy(prefix / "lib" / name, folder / name)))
    return binaries[1:]


def point_at(binary: Path, search_path: str) -> None:
    # An RPATH outranks the LD_LIBRARY_PATH of a cluster's modules, and a RUNPATH would not.
    if output_of("patchelf", "--print-rpath", binary).strip() != search_path:
        output_of("patchelf", "--force-rpath", "--set-rpath", search_path, binary)


def newest_glibc_needed(binary: Path) -> tuple[int, ...]:
    report = output_of(os.environ["READELF"], "--version-info", binary)
    versions = re.findall(r"GLIBC_([\d.]+)", report)
    return max((tuple(map(int, version.split("."))) for version in versions), default=())


def copy_licences(libraries: Iterable[Path], prefix: Path, folder: Path) -> None:
    shipped = {f"lib/{library.name}" for library in libraries}
    rows = []
    for record in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if shipped.isdisjoint(package["files"]) and package["name"] not in COMPILED_IN:
            continue
        rows.append("{name} {version} {build}: {license}\n".format_map(package))
        texts = Path(package["link"]["source"], "info/licenses")
        if texts.is_dir():
            shutil.copytree(texts, folder / package["name"])
    shutil.copytree(prefix / "share/licenses", folder, dirs_exist_ok=True)  # GCC's runtime
    (folder / "README").write_text("These libraries are conda-forge's builds.\n\n" + "".join(rows))


def pack(tree: Path, tarball: Path) -> None:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "root", "root"
        member.mode = 0o755 if member.mode & 0o100 else 0o644
        return member

    # No folder is listed, or unpacking would change the modes of those in ~/.local.
    with tarfile.open(tarball, "w:gz", compresslevel=6, format=tarfile.GNU_FORMAT) as archive:
        for path in sorted(path for path in tree.rglob("*") if not path.is_dir()):
            archive.add(path, str(path.relative_to(tree)), filter=anonymous)


def main(tree: Path, prefix: Path, output: Path) -> None:
    program = tree / "bin/stage"
    libraries = copy_libraries(program, prefix, tree / "lib/stage")
    point_at(program, "$ORIGIN/../lib/stage")
    output_of(os.environ["STRIP"], "--strip-debug", *libraries)
    for library in libraries:
        point_at(library, "$ORIGIN/.")
    for binary in (program, *libraries):
        if (needed := newest_glibc_needed(binary)) > OLDEST_GLIBC:
            sys.exit(f"{binary.name} needs glibc {'.'.join(map(str, needed))}")
    copy_licences(libraries, prefix, tree / "share/doc/stage/licences")
    version = output_of(program, "--version").split()[1]
    tarball = output / f"stage-{version}-linux-{platform.machine()}.tar.gz"
    pack(tree, tarball)
    print(tarball)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
