% Whose daughter is she? The classic first example of learning a relation.
%
% Expected:
%   daughter(A,B) :- female(A), parent(B,A).

parent(eve, sue).
parent(ann, tom).
parent(pat, ann).
parent(tom, sue).

female(ann).
female(sue).
female(eve).

pos(daughter(sue, eve)).
pos(daughter(ann, pat)).
neg(daughter(tom, ann)).
neg(daughter(eve, ann)).
