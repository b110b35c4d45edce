bit[4] c; h $0; cnot $0, $2; c[0] = measure $0;
int[8] i = int[8](c) % 3 - 2 ** 3; uint[64] u = rotl(uint[64](7), 2) >> 1;
float x = arccos(3/5) * floor(1.5) + mod(5, 2); bool b = !(i >= 2 || popcount(c) == 1);
duration d = 2 * 10us; angle[4] a = tau / 3; a *= 2;
def half(int n) -> int { if (n < 1) return 0; else return half(n / 2) + 1; }
for float y in {0.5, x} ctrl(1) @ pow(0.5) @ rx(y * half(4)) $2, $0;
for bit k in c[0:1] if (k) x $2;
c[1:2] = bit[2](i & 3); if (b) rz(a) $0;
#pragma braket unitary([[0, 1], [1, 0]]) $2
#pragma braket result probability $0
