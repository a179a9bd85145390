% Reachability in a directed graph with two cycles. Every pair of nodes is an example.
%
% Expected:
%   reach(A,B) :- edge(A,B).
%   reach(A,B) :- edge(A,C), reach(C,B).

edge(a, b).  edge(b, c).  edge(c, a).  edge(c, d).
edge(d, e).  edge(e, f).  edge(f, e).  edge(g, d).
edge(g, h).  edge(h, i).  edge(j, g).

pos(reach(a, a)).  pos(reach(a, b)).  pos(reach(a, c)).  pos(reach(a, d)).
pos(reach(a, e)).  pos(reach(a, f)).  pos(reach(b, a)).  pos(reach(b, b)).
pos(reach(b, c)).  pos(reach(b, d)).  pos(reach(b, e)).  pos(reach(b, f)).
pos(reach(c, a)).  pos(reach(c, b)).  pos(reach(c, c)).  pos(reach(c, d)).
pos(reach(c, e)).  pos(reach(c, f)).  pos(reach(d, e)).  pos(reach(d, f)).
pos(reach(e, e)).  pos(reach(e, f)).  pos(reach(f, e)).  pos(reach(f, f)).
pos(reach(g, d)).  pos(reach(g, e)).  pos(reach(g, f)).  pos(reach(g, h)).
pos(reach(g, i)).  pos(reach(h, i)).  pos(reach(j, d)).  pos(reach(j, e)).
pos(reach(j, f)).  pos(reach(j, g)).  pos(reach(j, h)).  pos(reach(j, i)).

neg(reach(a, g)).  neg(reach(a, h)).  neg(reach(a, i)).  neg(reach(a, j)).
neg(reach(b, g)).  neg(reach(b, h)).  neg(reach(b, i)).  neg(reach(b, j)).
neg(reach(c, g)).  neg(reach(c, h)).  neg(reach(c, i)).  neg(reach(c, j)).
neg(reach(d, a)).  neg(reach(d, b)).  neg(reach(d, c)).  neg(reach(d, d)).
neg(reach(d, g)).  neg(reach(d, h)).  neg(reach(d, i)).  neg(reach(d, j)).
neg(reach(e, a)).  neg(reach(e, b)).  neg(reach(e, c)).  neg(reach(e, d)).
neg(reach(e, g)).  neg(reach(e, h)).  neg(reach(e, i)).  neg(reach(e, j)).
neg(reach(f, a)).  neg(reach(f, b)).  neg(reach(f, c)).  neg(reach(f, d)).
neg(reach(f, g)).  neg(reach(f, h)).  neg(reach(f, i)).  neg(reach(f, j)).
neg(reach(g, a)).  neg(reach(g, b)).  neg(reach(g, c)).  neg(reach(g, g)).
neg(reach(g, j)).  neg(reach(h, a)).  neg(reach(h, b)).  neg(reach(h, c)).
neg(reach(h, d)).  neg(reach(h, e)).  neg(reach(h, f)).  neg(reach(h, g)).
neg(reach(h, h)).  neg(reach(h, j)).  neg(reach(i, a)).  neg(reach(i, b)).
neg(reach(i, c)).  neg(reach(i, d)).  neg(reach(i, e)).  neg(reach(i, f)).
neg(reach(i, g)).  neg(reach(i, h)).  neg(reach(i, i)).  neg(reach(i, j)).
neg(reach(j, a)).  neg(reach(j, b)).  neg(reach(j, c)).  neg(reach(j, j)).
