#!/bin/sh
# Installs one of the Dockerfile's targets into a new virtual environment: install.sh cpu|tensorrt|build DIRECTORY
# Run it from the project's root, with uv on PATH.
set -eu
target=$1 environment=$2

case $target in
cpu) package=. ;;
*) package=".[$target]" ;;
esac
uv venv --quiet "$environment"
uv pip install --quiet --compile-bytecode --python "$environment" --constraints constraints.txt "$package"

if [ "$target" = build ]; then
    # gensim has no wheel for Python 3.14, and the container may have no network when it trains.
    "$environment/bin/python" -m moodstream_build.asc.gensim_environment
fi
"$environment/bin/moodstream" doctor --help >/dev/null
