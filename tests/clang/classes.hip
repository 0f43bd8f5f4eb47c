// C++: templates, lambdas, virtual functions, recursion, bit-fields and wide integers.
#include "common.h"
#define __device__ __attribute__((device))
#define __global__ extern "C" __attribute__((global))
#define __shared__ __attribute__((shared))

template <class T, int N> struct Stack {
    T items[N];
    int size = 0;
    __device__ void push(const T &item) { items[size++] = item; }
    __device__ T pop() { return items[--size]; }
};

struct Range {
    signed char low, high;
};

template <class Less> __device__ void quicksort(int *values, int count, Less less) {
    Stack<Range, 12> pending;
    pending.push({0, static_cast<signed char>(count - 1)});
    while (pending.size) {
        auto [low, high] = pending.pop();
        if (low >= high) continue;
        signed char split = low;
        for (int i = low; i <= high; i++) {
            if (i == high || less(values[i], values[high])) {
                int kept = values[i];
                values[i] = values[split];
                values[split++] = kept;
            }
        }
        pending.push({low, static_cast<signed char>(split - 2)});
        pending.push({split, high});
    }
}

__global__ void sort_rows(int *rows) {
    int flip = ID & 1 ? -1 : 0;
    quicksort(rows + 8 * ID, 8, [&](int a, int b) { return (a ^ flip) < (b ^ flip); });
}

struct Shape {
    __device__ virtual long area(int scale) const = 0;
};
struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side) {}
    __device__ long area(int scale) const override { return 1L * side * side * scale; }
};
struct Frame : Square {
    const Shape &hole;
    __device__ Frame(int side, const Shape &hole) : Square(side), hole(hole) {}
    __device__ long area(int scale) const override { return Square::area(scale) - hole.area(scale + 1); }
};
extern "C" __device__ void __cxa_pure_virtual() { __builtin_trap(); }

__global__ void areas(const int *sides, long *out) {
    Square square(sides[ID]);
    Frame frame(sides[ID + 1], square), nested(99, frame);
    const Shape *shapes[] = {&square, &frame, &nested};
    out[ID] = shapes[ID % 3]->area(ID);
}

__device__ unsigned choose(unsigned n, unsigned k) { return k == 0 || k >= n ? 1 : choose(n - 1, k - 1) + choose(n - 1, k); }

__global__ void binomials(unsigned *out) { out[ID] = choose(ID % 7, ID / 7 % 5); }

struct __attribute__((packed)) Header {
    unsigned version : 3;
    int delta : 14;
    unsigned long stamp : 39;
    bool last;
    short check;
};

__global__ void headers(Header *headers) {
    Header header = headers[ID];
    header.delta -= ID * header.version;
    header.stamp = header.stamp * 1000003 + header.delta;
    header.last = header.stamp & 4;
    header.check ^= header.delta;
    headers[ID] = header;
}

__global__ void wide(unsigned long *values) {
    unsigned __int128 state = values[2 * ID] + 0x9e3779b97f4a7c15;
    for (unsigned i = 0; i <= ID % 3; i++) state = state * state + (state >> (ID % 128)) + 1;
    values[2 * ID] = state / (values[2 * ID + 1] + 3);
    values[2 * ID + 1] = static_cast<__int128>(state) >> 70;
}

__device__ __attribute__((noinline)) void accumulate(float *total, const float *values, int count) {
    for (int i = 0; i < count; i++) *total += values[i];
}

// One function is given pointers to LDS, to the stack and to global memory.
__global__ void spaces(float *values) {
    __shared__ float shared[256];
    float own[3] = {1, values[ID], 3};
    shared[ITEM] = 0;
    accumulate(&shared[ITEM], own, 1 + ID % 3);
    accumulate(own, ID & 1 ? &shared[ITEM] : &values[ID], 1);
    accumulate(&values[ID], own, 2);
}
