% Who is whose daughter? The usual first example of learning a relation.
%
% Expected:
%   daughter(A,B) :- female(A), parent(B,A).

parent(nora, ida).    parent(nora, ben).
parent(omar, ida).    parent(omar, ben).
parent(ben, lea).     parent(ben, max).
parent(ida, zoe).     parent(ida, sam).

female(nora).  female(ida).  female(lea).  female(zoe).
male(omar).    male(ben).    male(max).    male(sam).

pos(daughter(ida, nora)).
pos(daughter(ida, omar)).
pos(daughter(lea, ben)).
pos(daughter(zoe, ida)).

neg(daughter(ben, nora)).
neg(daughter(max, ben)).
neg(daughter(sam, ida)).
neg(daughter(nora, ida)).
neg(daughter(lea, nora)).
neg(daughter(zoe, ben)).
neg(daughter(ida, lea)).
