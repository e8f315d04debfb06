"""`moodstream compile`."""

from argparse import Namespace

from moodstream.api import Scorer
from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY
from moodstream.bundle.manifest import read_manifest
from moodstream.engines.gpu import compiler
from moodstream.engines.gpu.buckets import get_shapes
from moodstream.errors import SettingsError
from moodstream.extras import require_extra


def run(arguments: Namespace) -> int:
    directory = arguments.bundle or DEFAULT_BUNDLE_DIRECTORY
    manifest = read_manifest(directory)
    if not arguments.target:
        Scorer(directory, engine="tensorrt")
        print(f"compiled {', '.join(manifest.models)} for this GPU; the canaries pass")
        return 0
    with require_extra("tensorrt-rtx"):
        if not hasattr(compiler.load_tensorrt(), "ComputeCapability"):
            raise SettingsError("--target needs tensorrt_rtx; omit it to compile for this host's GPU")
    for name, spec in manifest.models.items():
        print(
            f"{compiler.compile_engine(directory / name, get_shapes(spec), arguments.target.lower())} (built, not run)"
        )
    return 0
