// Kernels of everyday kinds: sorting, scanning, hashing, searching and dynamic programming.
#include "common.h"

kernel void bitonic_sort(global uint *keys) {
    local uint tile[256];
    tile[ITEM] = keys[ID] * 2654435761u + ID;
    for (uint run = 2; run <= GROUP_SIZE; run *= 2) {
        for (uint gap = run / 2; gap > 0; gap /= 2) {
            BARRIER();
            uint partner = ITEM ^ gap;
            if (partner > ITEM && (tile[ITEM] > tile[partner]) == !(ITEM & run)) {
                uint kept = tile[ITEM];
                tile[ITEM] = tile[partner];
                tile[partner] = kept;
            }
        }
    }
    BARRIER();
    keys[ID] = tile[ITEM];
}

kernel void prefix_sum(global const short *in, global long *out, local int *sums) {
    int from = 0;
    sums[ITEM] = in[ID] - 7;
    for (uint gap = 1; gap < GROUP_SIZE; gap *= 2) {
        BARRIER();
        int sum = sums[from + ITEM] + (ITEM >= gap ? sums[from + ITEM - gap] : 0);
        from = 256 - from;
        sums[from + ITEM] = sum;
    }
    out[ID] = (long)sums[from + ITEM] * 0x123456789;
}

#define ROTATE(x, by) ((x) << (by) | (x) >> (32 - (by)))
static void quarter_round(uint *state, int a, int b, int c, int d) {
    const int shifts[4] = {16, 12, 8, 7};
    for (int i = 0; i < 4; i += 2) {
        state[a] += state[b];
        state[d] = ROTATE(state[d] ^ state[a], shifts[i]);
        state[c] += state[d];
        state[b] = ROTATE(state[b] ^ state[c], shifts[i + 1]);
    }
}

kernel void stream_cipher(global uint16 *blocks) {
    union { uint16 vector; uint words[16]; } state = {blocks[ID]};
    state.words[12] += ID;
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 4; i++) quarter_round(state.words, i, 4 + i, 8 + i, 12 + i);
        for (int i = 0; i < 4; i++) quarter_round(state.words, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
    blocks[ID] += state.vector;
}

kernel void edit_distance(global const uchar *a, global const uchar *b, global uchar *distances) {
    uchar row[13];
    int m = 3 + ID % 9, n = 12 - ID % 5;
    for (int j = 0; j <= n; j++) row[j] = j;
    for (int i = 1; i <= m; i++) {
        uchar diagonal = row[0]++;
        for (int j = 1; j <= n; j++) {
            uchar best = diagonal + ((a[ID + i] ^ b[2 * ID + j]) % 4 != 0);
            diagonal = row[j];
            best = __builtin_elementwise_min(best, (uchar)(__builtin_elementwise_min(diagonal, row[j - 1]) + 1));
            row[j] = best;
        }
    }
    distances[ID] = row[n];
}

kernel void modular_power(global ulong *numbers, uint exponent) {
    ulong modulus = numbers[ID] * 0x1234567 + ID + 2, base = ~numbers[ID] % modulus, result = 1;
    for (exponent += ID; exponent; exponent >>= 1, base = base * base % modulus) {
        if (exponent & 1) result = result * base % modulus;
    }
    numbers[ID] = result + (long)base / -10 + __builtin_ctzl(modulus);
}

kernel void tokenise(global const char *text, global uint *counts) {
    global const char *next = text + 3 * ID, *end = next + 20;
    uint words = 0, numbers = 0;
    if (ID & 1) goto number;
word:
    while (next < end && *next++ > 4) {
        if (next[-1] == 9) goto number;
    }
    words++;
    if (next == end) goto done;
number:
    switch (next < end ? *next++ : 0) {
    case 0: break;
    case 1 ... 3: numbers += 16; // Falls through.
    case 7: numbers++; goto number;
    default: goto word;
    }
done:
    counts[ID] = words << 16 | numbers;
}

kernel void transpose(global const ushort *in, global ushort *out, int width) {
    local ushort tile[16][17];
    uint x = ITEM % 16, y = ITEM / 16;
    tile[y][x] = in[y * width + x] + ITEM;
    BARRIER();
    out[y * width + x] = tile[x][y];
}

kernel void compact(global const int *in, global int *bins, global ulong *total) {
    local int counts[8];
    if (ITEM < 8) counts[ITEM] = 0;
    BARRIER();
    if (in[ID] % 3) __sync_fetch_and_add(&counts[in[ID] & 7], 1);
    __sync_fetch_and_add(total, (ulong)in[ID] << 30);
    __sync_fetch_and_or(&bins[8], 1 << in[ID]);
    BARRIER();
    if (ITEM < 8) bins[ITEM] = counts[ITEM];
}
