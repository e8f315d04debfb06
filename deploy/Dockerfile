# From the project's root: docker build -f deploy/Dockerfile --target cpu|tensorrt|build .

FROM python:3.14-slim AS base
ENV PATH=/opt/moodstream/bin:$PATH HOME=/tmp
RUN useradd --uid 10001 --no-create-home --home-dir /tmp moodstream
EXPOSE 9464
ENTRYPOINT ["moodstream"]
CMD ["worker"]

FROM base AS source
# The root file system will be read-only, so compile the modules now.
ENV UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY .python-version pyproject.toml constraints.txt README.md LICENSE deploy/install.sh ./
COPY stream stream
COPY model_build model_build

FROM source AS install-cpu
RUN ./install.sh cpu /opt/moodstream

FROM source AS install-tensorrt
RUN ./install.sh tensorrt /opt/moodstream

FROM source AS install-build
# For gensim, which has no wheel for Python 3.14.
COPY --from=python:3.13-slim /usr/local /opt/python3.13
RUN PATH=$PATH:/opt/python3.13/bin ./install.sh build /opt/moodstream

FROM base AS build
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=install-build /opt /opt
USER 10001
CMD ["build", "--help"]

FROM base AS tensorrt
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=install-tensorrt /opt/moodstream /opt/moodstream
USER 10001

# Last, so that it is the default.
FROM base AS cpu
COPY --from=install-cpu /opt/moodstream /opt/moodstream
USER 10001
