% Ancestors in a family of five generations. The definition is recursive.
%
% Expected:
%   ancestor(A,B) :- parent(A,B).
%   ancestor(A,B) :- parent(A,C), ancestor(C,B).

parent(ada, bert).   parent(ada, cleo).   parent(bert, dina).
parent(bert, emil).  parent(cleo, finn).  parent(dina, gwen).
parent(emil, hugo).  parent(finn, iris).  parent(gwen, jon).
parent(kurt, dina).  parent(lena, hugo).  parent(iris, mia).

pos(ancestor(ada, bert)).   pos(ancestor(ada, cleo)).   pos(ancestor(ada, dina)).
pos(ancestor(ada, emil)).   pos(ancestor(ada, finn)).   pos(ancestor(ada, gwen)).
pos(ancestor(ada, hugo)).   pos(ancestor(ada, iris)).   pos(ancestor(ada, jon)).
pos(ancestor(ada, mia)).    pos(ancestor(bert, dina)).  pos(ancestor(bert, emil)).
pos(ancestor(bert, gwen)).  pos(ancestor(bert, hugo)).  pos(ancestor(bert, jon)).
pos(ancestor(cleo, finn)).  pos(ancestor(cleo, iris)).  pos(ancestor(cleo, mia)).
pos(ancestor(dina, gwen)).  pos(ancestor(dina, jon)).   pos(ancestor(emil, hugo)).
pos(ancestor(finn, iris)).  pos(ancestor(finn, mia)).   pos(ancestor(gwen, jon)).
pos(ancestor(iris, mia)).   pos(ancestor(kurt, dina)).  pos(ancestor(kurt, gwen)).
pos(ancestor(kurt, jon)).   pos(ancestor(lena, hugo)).

neg(ancestor(bert, ada)).   neg(ancestor(bert, cleo)).  neg(ancestor(cleo, ada)).
neg(ancestor(cleo, cleo)).  neg(ancestor(cleo, emil)).  neg(ancestor(cleo, hugo)).
neg(ancestor(dina, ada)).   neg(ancestor(dina, bert)).  neg(ancestor(dina, cleo)).
neg(ancestor(dina, dina)).  neg(ancestor(dina, finn)).  neg(ancestor(dina, hugo)).
neg(ancestor(emil, bert)).  neg(ancestor(emil, cleo)).  neg(ancestor(emil, dina)).
neg(ancestor(emil, finn)).  neg(ancestor(emil, iris)).  neg(ancestor(emil, mia)).
neg(ancestor(finn, cleo)).  neg(ancestor(finn, dina)).  neg(ancestor(finn, finn)).
neg(ancestor(gwen, bert)).  neg(ancestor(gwen, finn)).  neg(ancestor(gwen, mia)).
neg(ancestor(hugo, bert)).  neg(ancestor(hugo, hugo)).  neg(ancestor(hugo, kurt)).
neg(ancestor(iris, ada)).   neg(ancestor(iris, cleo)).  neg(ancestor(iris, finn)).
neg(ancestor(jon, bert)).   neg(ancestor(jon, hugo)).   neg(ancestor(jon, jon)).
neg(ancestor(jon, kurt)).   neg(ancestor(jon, lena)).   neg(ancestor(kurt, ada)).
neg(ancestor(kurt, bert)).  neg(ancestor(lena, dina)).  neg(ancestor(lena, iris)).
neg(ancestor(mia, dina)).   neg(ancestor(mia, hugo)).   neg(ancestor(mia, lena)).
