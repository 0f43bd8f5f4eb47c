// Floating-point and vector kernels, and structs passed by value.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#include "common.h"

typedef struct { float3 centre; float radius; char kind; } Sphere;
typedef struct { bool found; float distance; } Hit;

static Hit intersect(Sphere sphere, float3 direction) {
    float3 along = sphere.centre * direction, square = sphere.centre * sphere.centre;
    float middle = along.x + along.y + along.z;
    float gap = middle * middle - (square.x + square.y + square.z) + 4 * sphere.radius * sphere.radius;
    return gap < 0 ? (Hit){false, 0} : (Hit){true, middle - __builtin_sqrtf(gap)};
}

kernel void trace(global const float4 *scene, global float *depths, Sphere extra) {
    float3 direction = (float3)(ITEM % 16 / 16.0f, ITEM / 16 / 16.0f, 0.5f);
    float nearest = 100;
    for (int i = 0; i < 6; i++) {
        Hit hit = intersect(i == 5 ? extra : (Sphere){scene[i].xyz, scene[i].w, i}, direction);
        if (hit.found) nearest = __builtin_fminf(nearest, hit.distance);
    }
    depths[ID] = nearest;
}

kernel void stencil(global const double *restrict in, global double *restrict out, int width) {
    const double weights[3][3] = {{0.0625, 0.125, 0.0625}, {0.125, 0.25, 0.125}, {0.0625, 0.125, 0.0625}};
    double sum = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) sum += weights[y + 1][x + 1] * in[width + 1 + (int)ID + y * width + x];
    out[ID] = sum / (1 + __builtin_fabs(in[ID]));
}

kernel void halves(global half8 *values, half scale) {
    half8 v = values[ID];
    v.odd = v.even * scale - v.s7531;
    v.lo = __builtin_elementwise_max(v.lo, -v.hi);
    v[ID % 8] /= (half)(ID + 1);
    values[ID] = v;
}

kernel void blend(global uchar4 *pixels, global const char16 *noise) {
    ushort4 wide = __builtin_convertvector(pixels[ID], ushort4) * (ushort)(17 + ITEM);
    char16 n = noise[ID] * (char)37;
    uchar4 grain = __builtin_astype(n.s048c > n.s159d ? n.s26ae : n.s37bf >> 2, uchar4);
    pixels[ID] = __builtin_elementwise_add_sat(__builtin_convertvector(wide / (ushort)13, uchar4).wzyx, grain);
}

kernel void butterflies(global float2 *signal) {
    float2 x[8];
    for (int i = 0; i < 8; i++) x[__builtin_bitreverse32(i) >> 29] = signal[8 * ID + i];
    for (int span = 1; span < 8; span *= 2) {
        for (int i = 0; i < 8; i++) {
            if (i & span) continue;
            float turn = -0.5f * (i % span) / span;
            float2 w = (float2)(__builtin_amdgcn_cosf(turn), __builtin_amdgcn_sinf(turn)), b = x[i + span];
            float2 t = w.x * b + (float2)(-w.y, w.y) * b.yx;
            x[i + span] = x[i] - t;
            x[i] += t;
        }
    }
    for (int i = 0; i < 8; i++) signal[8 * ID + i] = x[i];
}
