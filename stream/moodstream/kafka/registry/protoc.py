"""Compiles .proto source text. Every registry returns source text; only some can return descriptors."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.type import date_pb2
from grpc_tools import protoc

_ROOT_FILE_NAME = "moodstream_root_schema.proto"
# A schema imports these without declaring a reference, because the registry has them built in.
_BUILT_IN_INCLUDES = (
    str(files("grpc_tools") / "_proto"),
    f"google/type={Path(date_pb2.__file__).parent}",
    str(Path(__file__).with_name("includes")),
)


def compile_proto(text: str, references: Mapping[str, str]) -> FileDescriptor:
    """`references` maps import paths to source text. Raises `ValueError` if compilation fails."""
    with TemporaryDirectory() as temporary_directory:
        source_directory = Path(temporary_directory, "sources")
        descriptor_path = Path(temporary_directory, "descriptors")
        for name, source in {**references, _ROOT_FILE_NAME: text}.items():
            if name.startswith("/") or ".." in PurePosixPath(name).parts:
                raise ValueError(f"the reference name {name!r} is not a relative import path")
            (source_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (source_directory / name).write_text(source, "utf-8")
        includes = [f"--proto_path={include}" for include in (source_directory, *_BUILT_IN_INCLUDES)]
        output_options = [f"--descriptor_set_out={descriptor_path}", "--include_imports"]
        if protoc.main(["protoc", *includes, *output_options, _ROOT_FILE_NAME]):
            raise ValueError("protoc can't compile it; its output is in the log")
        descriptor_set = FileDescriptorSet.FromString(descriptor_path.read_bytes())
    pool = DescriptorPool()  # one for each schema, since the versions of a subject define the same names
    for file in descriptor_set.file:
        pool.Add(file)
    return pool.FindFileByName(_ROOT_FILE_NAME)
