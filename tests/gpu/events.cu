// Times kernels of known length with CUDA events, on two streams and beside a capture.
#include <cuda_runtime.h>
#include <spanreel/cuda.h>

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

static __device__ long long device_ns()
{
    long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

__global__ void spin(long long duration_ns)
{
    for (long long start = device_ns(); device_ns() - start < duration_ns;)
        continue;
}

static void time_spin(cudaStream_t stream)
{
    SREEL_CUDA_BEGIN(span, "spin", stream);
    spin<<<1, 1, 0, stream>>>(20000000);
    SREEL_CUDA_END(span);
}

static void wait_for_device()
{
    SREEL_SCOPE("wait");
    check(cudaDeviceSynchronize());
}

int main(int argc, char **)
{
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    spin<<<1, 1>>>(0); // loads the kernel
    check(cudaDeviceSynchronize());
    for (int i = 0; i < 10; i++)
        time_spin(streams[i % 2]);
    if (argc == 1) {
        wait_for_device();
        return 0;
    }

    // Those spans are collected while this capture is open, and must not spoil it.
    cudaStream_t captured;
    cudaGraph_t graph;
    check(cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking));
    check(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    time_spin(captured);
    sleep(1);
    check(cudaStreamEndCapture(captured, &graph));
    check(cudaDeviceReset());
    check(cudaSetDevice(0));
    time_spin(nullptr);
    wait_for_device();
}
