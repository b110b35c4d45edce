OPENQASM 2.0;
include "qelib1.inc";
qreg q[3]; creg c[2]; creg d[2]; // registers
gate pair(a) x,y { u3(a^2,-pi/2,ln(2)) x; CX x,y; }
opaque box x;
h q; pair(0.3) q[0],q[2]; ccx q[0],q[1],q[2];
measure q[0] -> c[0];
if(c==1) U(1,2,3) q[1];
d = (c + d) ^ 3;
reset q[0]; measure q[1] -> d[1];
