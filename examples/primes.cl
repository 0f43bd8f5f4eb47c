// Work-item i writes the smallest prime that is at least first + i.
// It uses clang's built-in functions for the ids, so it needs no device library.

static bool is_prime(uint n) {
    for (uint divisor = 2; divisor * divisor <= n; divisor++) {
        if (n % divisor == 0) {
            return false;
        }
    }
    return n >= 2;
}

kernel void next_prime(global uint *primes, uint first) {
    uint id = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x();
    uint n = first + id;
    while (!is_prime(n)) {
        n++;
    }
    primes[id] = n;
}
