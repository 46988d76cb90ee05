// The instructions of sm_90a: products by warpgroups, and barriers in shared memory.
#pragma once

#include "conv.cuh"

namespace lumat::conv {

// clang-format off
#define SUMS8(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), \
                 "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])
#define SUMS32(i) SUMS8(i), SUMS8(i + 8), SUMS8(i + 16), SUMS8(i + 24)
#define NAMES8 "%0,%1,%2,%3,%4,%5,%6,%7"
#define NAMES16 NAMES8 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define NAMES24 NAMES16 ",%16,%17,%18,%19,%20,%21,%22,%23"
#define NAMES32 NAMES24 ",%24,%25,%26,%27,%28,%29,%30,%31"
#define NAMES64 NAMES32 ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47" \
                        ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define WGMMA_CASE(n, sums, operands, ...)                                  \
    if constexpr (N == n)                                                   \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.f16.f16 " \
                     "{" sums "}, " operands ", 1, 1, 1, 0;"                \
                     : __VA_ARGS__ : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor))
// clang-format on

// d (16 x N in each of four warps) += a (16 x 16, in registers) * slab `index` from address `slabs`
template <int N> LUMAT_INLINE void wgmma(f32* d, const u32* a, u32 slabs, int index) {
    static_assert(N == 16 || N == 32 || N == 48 || N == 64 || N == 128, "add a case below");
    // Unswizzled 8x8 blocks, 128 bytes apart along K and 256 along N, in units of 16 bytes.
    const u64 descriptor = u64(256 / 16) << 32 | u32(slabs / 16 + index * 2 * N + (128 / 16 << 16));
    WGMMA_CASE(16, NAMES8, "{%8,%9,%10,%11}, %12", SUMS8(0));
    WGMMA_CASE(32, NAMES16, "{%16,%17,%18,%19}, %20", SUMS8(0), SUMS8(8));
    WGMMA_CASE(48, NAMES24, "{%24,%25,%26,%27}, %28", SUMS8(0), SUMS8(8), SUMS8(16));
    WGMMA_CASE(64, NAMES32, "{%32,%33,%34,%35}, %36", SUMS32(0));
    WGMMA_CASE(128, NAMES64, "{%64,%65,%66,%67}, %68", SUMS32(0), SUMS32(32));
}

LUMAT_INLINE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

LUMAT_INLINE void commit_products() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int PENDING> LUMAT_INLINE void await_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

// Keeps the compiler from moving uses of these registers across a begin or an await.
template <int ROWS, int N> LUMAT_INLINE void pin(f32 (&values)[ROWS][N]) {
    UNROLL for (int i = 0; i < ROWS * N;
                ++i) asm volatile("" : "+f"(values[i / N][i % N])::"memory");
}

template <int ROWS, int N> LUMAT_INLINE void pin(u32 (&values)[ROWS][N]) {
    UNROLL for (int i = 0; i < ROWS * N;
                ++i) asm volatile("" : "+r"(values[i / N][i % N])::"memory");
}

// Lets wgmma and bulk copies see what ordinary stores have put in shared memory.
LUMAT_INLINE void publish_shared() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

template <int COUNT> LUMAT_INLINE void lower_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT));
}

template <int COUNT> LUMAT_INLINE void raise_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT));
}

LUMAT_INLINE void start_barrier(u32 barrier, u32 arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals)
                 : "memory");
}

LUMAT_INLINE void arrive(u32 barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

LUMAT_INLINE void arrive_after_copies(u32 barrier) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}

LUMAT_INLINE void await_barrier(u32 barrier, u32 parity) {
    asm volatile("{ .reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra again; }" ::"r"(barrier),
                 "r"(parity)
                 : "memory");
}

LUMAT_INLINE void bulk_copy_and_arrive(u32 to, const void* from, u32 bytes, u32 barrier) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;\n"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1], %2, [%3];" ::"r"(to),
                 "l"(from), "r"(bytes), "r"(barrier)
                 : "memory");
}

} // namespace lumat::conv
