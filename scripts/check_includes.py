"""Usage: check_includes.py [ROOT]. Checks which folder of the source tree includes which."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

BELOW_BACK_ENDS = {"base", "portable", "kernels"}
# Besides its own files and the public headers.
MAY_INCLUDE: dict[str, set[str]] = {
    "src/base": set(),
    "src/portable": {"base"},
    "src/kernels": {"base", "portable"},
    "src/cpu": BELOW_BACK_ENDS,
    "src/cuda": BELOW_BACK_ENDS,
    "src/ops": BELOW_BACK_ENDS,
    "src/expr": BELOW_BACK_ENDS | {"ops"},
    "src/io": {"base"},
    "src/hip": {"base"},
    "src/hipsparse": {"base", "ops", "hip"},
    "src/cusparse_legacy": {"base", "hipsparse"},
    "python/extension": {"base", "io"},
    "cli": {"base", "io"},
    "include": set(),
}
BACK_ENDS = {"cpu", "cuda"}
# The only files that see both back ends, and so the only ones that may ask which is in use.
DISPATCHERS = {"src/ops/configuration.cpp", "src/ops/context.cpp", "src/ops/dispatch.hpp", "src/ops/for_each-inl.hpp"}
# The folders of a back end that all of its operations may include.
SHARED = {"runtime", "common", "primitives"}
# The block columns of a block row are collected as the columns of an SpGEMM output row are, and a filtered product
# walks its terms as SpGEMM does.
OPERATION_MAY_INCLUDE = {("convert", "spgemm"), ("filtered_products", "spgemm")}

SUFFIXES = {".h", ".hpp", ".cpp", ".cuh", ".cu", ".inc"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def folder_of(path: Path) -> str:
    return "/".join(path.parts[: 2 if path.parts[0] in ("src", "python") else 1])


def include_fault(path: Path, header: Path) -> str | None:
    """Both are relative to the root, and `header` is under src."""
    folder, target = folder_of(path), header.parts[1]
    if folder == folder_of(header):
        if target not in BACK_ENDS:
            return None
        own, other = path.parts[2], header.parts[2]
        if other in SHARED | {own} or (own, other) in OPERATION_MAY_INCLUDE:
            return None
        return f"{target}/{own} may not include the operation {target}/{other}"
    if target in MAY_INCLUDE[folder] or (target in BACK_ENDS and path.as_posix() in DISPATCHERS):
        return None
    return f"{folder} may not include {target}"


def faults_in(root: Path, path: Path) -> Iterator[str]:
    folder = folder_of(path)
    if folder not in MAY_INCLUDE:
        yield f"{path}: {folder} is not in the table of scripts/check_includes.py"
        return
    if folder in ("src/cpu", "src/cuda") and path.parent.as_posix() == folder:
        yield f"{path}: a back end's files belong in its subfolders"
    may_ask = folder not in ("src/ops", "src/expr") or path.as_posix() in DISPATCHERS
    for number, line in enumerate((root / path).read_text(encoding="utf-8").splitlines(), 1):
        if not may_ask and re.search(r"\bbackend\(\)", line.partition("//")[0]):
            yield f"{path}:{number}: only a dispatcher may call backend(); let the back end choose"
        if match := INCLUDE.match(line):
            for place in ((root / path).parent, root / "src"):
                header = (place / match[1]).resolve()
                if header.is_file() and header.is_relative_to(root / "src"):
                    if fault := include_fault(path, header.relative_to(root)):
                        yield f"{path}:{number}: {fault} ({match[1]})"
                    break


def main() -> int:
    root = (Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent).resolve()
    files = (file for top in ("src", "include", "cli", "python/extension") for file in (root / top).rglob("*"))
    paths = sorted(file.relative_to(root) for file in files if file.suffix in SUFFIXES)
    faults = [fault for path in paths for fault in faults_in(root, path)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
