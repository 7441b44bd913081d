// Overloads, a template, a lambda, and a static function whose name another file has too.
#include "spin.h"

void other_file();

namespace physics
{
KEEP void solve(int)
{
    SPIN(0.1);
}

KEEP void solve(double)
{
    SPIN(0.2);
}

template <typename T> struct Grid {
    KEEP void relax()
    {
        SPIN(0.05);
    }
};
} // namespace physics

static KEEP void helper()
{
    SPIN(0.06);
}

namespace
{
ALWAYS_INLINE void local_inline()
{
    SPIN(0.05);
}
} // namespace

int main()
{
    physics::solve(1);
    physics::solve(1.0);
    physics::Grid<float>().relax();
    helper();
    other_file();
    local_inline();
}
