% Membership of a list, from background that takes a list apart.
%
% Expected:
%   member(A,B) :- head(B,A).
%   member(A,B) :- tail(B,C), member(A,C).

head([Head|_], Head).
tail([_|Tail], Tail).

pos(member(a, [a])).           pos(member(b, [b])).           pos(member(c, [c])).
pos(member(a, [a, b])).        pos(member(b, [a, b])).        pos(member(a, [c, a])).
pos(member(c, [c, a])).        pos(member(b, [b, d])).        pos(member(d, [b, d])).
pos(member(c, [d, c])).        pos(member(d, [d, c])).        pos(member(a, [c, a, b])).
pos(member(b, [c, a, b])).     pos(member(c, [c, a, b])).     pos(member(a, [a, b, d])).
pos(member(b, [a, b, d])).     pos(member(d, [a, b, d])).     pos(member(b, [b, d, c])).
pos(member(c, [b, d, c])).     pos(member(d, [b, d, c])).     pos(member(a, [d, c, a])).
pos(member(c, [d, c, a])).     pos(member(d, [d, c, a])).     pos(member(a, [d, c, a, b])).
pos(member(b, [d, c, a, b])).  pos(member(c, [d, c, a, b])).  pos(member(d, [d, c, a, b])).
pos(member(a, [c, a, b, d])).  pos(member(b, [c, a, b, d])).  pos(member(c, [c, a, b, d])).
pos(member(d, [c, a, b, d])).

neg(member(a, [])).         neg(member(b, [])).         neg(member(c, [])).
neg(member(d, [])).         neg(member(b, [a])).        neg(member(c, [a])).
neg(member(d, [a])).        neg(member(a, [b])).        neg(member(c, [b])).
neg(member(d, [b])).        neg(member(a, [c])).        neg(member(b, [c])).
neg(member(d, [c])).        neg(member(c, [a, b])).     neg(member(d, [a, b])).
neg(member(b, [c, a])).     neg(member(d, [c, a])).     neg(member(a, [b, d])).
neg(member(c, [b, d])).     neg(member(a, [d, c])).     neg(member(b, [d, c])).
neg(member(d, [c, a, b])).  neg(member(c, [a, b, d])).  neg(member(a, [b, d, c])).
neg(member(b, [d, c, a])).
