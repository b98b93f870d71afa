# weir-serve, with no CUDA toolkit: NVIDIA's container runtime supplies the driver. See docs/deploying.md.
FROM docker.io/library/debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
    gcc libc6-dev cmake ninja-build pkg-config clang-19 libuv1-dev libjansson-dev libdlpack-dev \
    node-llhttp zlib1g-dev libprotobuf-c-dev protobuf-c-compiler
COPY . /source
RUN cmake -S /source -B /build -G Ninja -DCMAKE_BUILD_TYPE=Release -DWEIR_BUILD_TESTS=OFF -DWEIR_BUILD_EXAMPLES=OFF \
    && cmake --build /build --target weir-serve

FROM docker.io/library/debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends libuv1 libjansson4 libprotobuf-c1 zlib1g \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /build/bin/weir-serve /usr/local/bin/
# The driver keeps the kernels that it compiles here, which shortens a reload.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility CUDA_CACHE_PATH=/tmp/cuda-cache
USER 1000
EXPOSE 8000
ENTRYPOINT ["weir-serve", "--host", "0.0.0.0"]
CMD ["/models"]
