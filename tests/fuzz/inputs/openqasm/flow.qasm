OPENQASM 3;include"stdgates.inc";
input float t;const int n=2;qubit[n+1] q;bit[70] c;
array[uint[4],2,2] a={{1,0x2},{3,0b1}};angle[8] w=π/4;let p=q[{2,0}]++q[1];
gate g(x) u,v{negctrl@pow(x)@rx(sin(x)) u,v;gphase(1_0.5e-1);}
def f(qubit[2] r,mutable array[uint[4],#dim=1] b)->bit{b[0]+=sizeof(b);return measure r[0];}
for int i in[0:2:2]{inv@g(i) p[:1][0],q[1];if(f(q[0:1],a[1])&&t>0)continue;w<<=1;}
while(c[0:2]!="101"){measure q->c[2:-1:0];switch(a[0,c[1]]){case 1,2{break;}default{}}}
for uint k in[0:int(t)]{bit[2] l;l=~c[1:2];rz(w*k) q;}if(c<1180591620717411303424)end;
a[0]=a[1,1:1]++a[0,0:0];x[2ns]q;gate z0(y) u{reset u;}z0(1+2j)q;w[0]=(w+w)[c[0]];
@note
box[2ns]{delay[3dt];reset q;barrier q;}/* */
#pragma braket noise kraus([[0,1im],[1,0]]) q[0]
#pragma braket noise bit_flip(.1) q
