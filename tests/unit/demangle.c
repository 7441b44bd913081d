#include "symbols/demangle.h"
#include "unit.h"

TEST(symbols_read_as_they_were_written)
{
    static const char *const cases[][3] = {
        {"_ZN2ns5solveEi.constprop.0.cold", "ns::solve", "ns::solve(int)"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write", "core::fmt::write"},
        {"__heat_MOD_diffuse", "heat::diffuse", "heat::diffuse"},
        {"heat_mp_diffuse_", "heat::diffuse", "heat::diffuse"},
        {"_QMheatPdiffuse", "heat::diffuse", "heat::diffuse"},
        {"dgemm_._omp_fn.2", "dgemm", "dgemm"},
        {"memcpy@@GLIBC_2.14", "memcpy", "memcpy"},
        {"runtime.mallocgc", "runtime.mallocgc", "runtime.mallocgc"},
        {"_Znonsense", "_Znonsense", "_Znonsense"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(readable_name_deinit) struct readable_name readable = demangle(cases[i][0], true);
        assert_string_equal(readable.name, cases[i][1]);
        assert_string_equal(readable.full_name, cases[i][2]);
    }
}
