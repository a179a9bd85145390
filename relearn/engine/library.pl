% The library predicates that are simplest to say in Prolog. A task's own definitions hide these
% from the task, but never from each other. Names that start with $ are private.

% Control

repeat.
repeat :- repeat.
_ ^ Goal :- call(Goal).
X \=@= Y :- \+ X =@= Y.
'>>'(Parameters, Goal, A) :- '$lambda'(Parameters, Goal, [A]).
'>>'(Parameters, Goal, A, B) :- '$lambda'(Parameters, Goal, [A, B]).
'>>'(Parameters, Goal, A, B, C) :- '$lambda'(Parameters, Goal, [A, B, C]).
'$lambda'(Parameters, Goal, Arguments) :-
    copy_term(Parameters-Goal, Own-Copy),
    ( Parameters = Shared/_ -> Own = Shared/Arguments ; Own = Arguments ),
    call(Copy).
phrase(Body, List) :- phrase(Body, List, []).
phrase(Body, List, Rest) :-
    ( var(Body) -> throw(error(instantiation_error, _)) ; true ),
    '$grammar_body'(Body, Before, After, Goal), Before = List, After = Rest, call(Goal).

% Without delayed goals, dif/2 can answer only when the answer can no longer change.
dif(X, Y) :- ( X \= Y -> true ; X \== Y, throw(error(permission_error(delay, goal, dif/2), _)) ).

% A knowledge base has no output, so prints left in for debugging do nothing.
nl.
write(_).
writeln(_).
writeq(_).
print(_).
format(_).
format(_, _).

% Arithmetic

plus(X, Y, Z) :- ( var(X) -> X is Z - Y ; var(Y) -> Y is Z - X ; Z is X + Y ).
'#<'(X, Y) :- X < Y.
'#>'(X, Y) :- X > Y.
'#=<'(X, Y) :- X =< Y.
'#>='(X, Y) :- X >= Y.
'#\\='(X, Y) :- X =\= Y.
numlist(Low, High, List) :- Low =< High, findall(X, between(Low, High, X), List).

% All solutions

findall(Template, Goal, List, Tail) :- findall(Template, Goal, Found), append(Found, Tail, List).
setof(Template, Goal, Set) :- bagof(Template, Goal, Bag), sort(Bag, Set).
bagof(Template, Quantified, Bag) :-
    '$free_variables'(Template, Quantified, Goal, Free),
    findall(Free-Template, Goal, Pairs),
    '$aligned'(Pairs, Aligned),
    keysort(Aligned, Sorted),
    '$groups'(Sorted, Groups),
    member(Free-Bag, Groups).
'$groups'([], []).
'$groups'([Key-Value|Pairs], [Key-[Value|Values]|Groups]) :-
    '$same_key'(Pairs, Key, Values, Rest),
    '$groups'(Rest, Groups).
'$same_key'([Next-Value|Pairs], Key, [Value|Values], Rest) :-
    Next == Key, !, '$same_key'(Pairs, Key, Values, Rest).
'$same_key'(Rest, _, [], Rest).

aggregate_all(count, Goal, N) :- !, findall(x, Goal, Xs), length(Xs, N).
aggregate_all(sum(X), Goal, Sum) :- !, findall(X, Goal, Xs), sum_list(Xs, Sum).
aggregate_all(bag(X), Goal, Xs) :- !, findall(X, Goal, Xs).
aggregate_all(set(X), Goal, Set) :- !, findall(X, Goal, Xs), sort(Xs, Set).
aggregate_all(max(X), Goal, Max) :- !, findall(X, Goal, Xs), max_list(Xs, Max).
aggregate_all(min(X), Goal, Min) :- !, findall(X, Goal, Xs), min_list(Xs, Min).
aggregate_all(max(X, W), Goal, Max) :- !,
    findall(max(V, W), (Goal, V is X), Xs), sort(1, @>=, Xs, [Max|_]).
aggregate_all(min(X, W), Goal, Min) :- !,
    findall(min(V, W), (Goal, V is X), Xs), sort(1, @=<, Xs, [Min|_]).
aggregate_all(Spec, _, _) :- throw(error(domain_error(aggregate, Spec), _)).

% Lists

append([], List, List).
append([X|Xs], List, [X|Rest]) :- append(Xs, List, Rest).
append([], []).
append([List|Lists], All) :- append(List, Rest, All), append(Lists, Rest).
member(X, [X|_]).
member(X, [_|Xs]) :- member(X, Xs).
memberchk(X, List) :- member(X, List), !.
select(X, [X|Xs], Xs).
select(X, [Y|Xs], [Y|Rest]) :- select(X, Xs, Rest).
selectchk(X, List, Rest) :- select(X, List, Rest), !.
select(X, [X|Xs], Y, [Y|Xs]).
select(X, [Z|Xs], Y, [Z|Ys]) :- select(X, Xs, Y, Ys).
nextto(X, Y, [X, Y|_]).
nextto(X, Y, [_|Xs]) :- nextto(X, Y, Xs).
prefix(Part, Whole) :- append(Part, _, Whole).
last([X|Xs], Last) :- '$last'(Xs, X, Last).
'$last'([], Last, Last).
'$last'([X|Xs], _, Last) :- '$last'(Xs, X, Last).
same_length([], []).
same_length([_|Xs], [_|Ys]) :- same_length(Xs, Ys).
reverse(List, Reversed) :- same_length(List, Reversed), '$reverse'(List, [], Reversed).
'$reverse'([], Done, Done).
'$reverse'([X|Xs], Done, Reversed) :- '$reverse'(Xs, [X|Done], Reversed).
permutation(Xs, Ys) :- same_length(Xs, Ys), '$permutation'(Xs, Ys).
'$permutation'([], []).
'$permutation'(List, [X|Xs]) :- select(X, List, Rest), '$permutation'(Rest, Xs).

nth0(N, List, X) :- '$nth'(List, 0, N, X).
nth1(N, List, X) :- '$nth'(List, 1, N, X).
'$nth'([Y|Ys], At, N, X) :-
    (   var(N)
    ->  ( N = At, X = Y ; Next is At + 1, '$nth'(Ys, Next, N, X) )
    ;   N =:= At
    ->  X = Y
    ;   N > At, Next is At + 1, '$nth'(Ys, Next, N, X)
    ).

flatten(List, Flat) :- '$flatten'(List, Found, []), !, Flat = Found.
'$flatten'(X, [X|Rest], Rest) :- var(X), !.
'$flatten'([], Rest, Rest) :- !.
'$flatten'([X|Xs], Flat, Rest) :- !, '$flatten'(X, Flat, Middle), '$flatten'(Xs, Middle, Rest).
'$flatten'(X, [X|Rest], Rest).

sum_list(List, Sum) :- foldl('$add', List, 0, Sum).
sumlist(List, Sum) :- sum_list(List, Sum).
max_list([X|Xs], Max) :- foldl('$max', Xs, X, Max).
min_list([X|Xs], Min) :- foldl('$min', Xs, X, Min).
'$add'(X, Y, Z) :- Z is Y + X.
'$max'(X, Y, Z) :- Z is max(Y, X).
'$min'(X, Y, Z) :- Z is min(Y, X).
max_member(Max, List) :- sort(0, @>=, List, [Max|_]).
min_member(Min, List) :- sort(0, @=<, List, [Min|_]).

sort(List, Sorted) :- sort(0, @<, List, Sorted).
keysort(Pairs, Sorted) :- sort(1, @=<, Pairs, Sorted).
predsort(Order, List, Sorted) :- foldl('$insert'(Order), List, [], Sorted).
'$insert'(_, X, [], [X]).
'$insert'(Order, X, [Y|Ys], Sorted) :-
    call(Order, Delta, X, Y), !,
    (   Delta = (<) -> Sorted = [X, Y|Ys]
    ;   Delta = (=) -> Sorted = [Y|Ys]
    ;   Sorted = [Y|Rest], '$insert'(Order, X, Ys, Rest)
    ).
pairs_keys_values([], [], []).
pairs_keys_values([K-V|Pairs], [K|Ks], [V|Vs]) :- pairs_keys_values(Pairs, Ks, Vs).
pairs_keys(Pairs, Keys) :- pairs_keys_values(Pairs, Keys, _).
pairs_values(Pairs, Values) :- pairs_keys_values(Pairs, _, Values).
atomic_list_concat(Parts, Whole) :- atomic_list_concat(Parts, '', Whole).

% Lists as sets

delete([], _, []).
delete([X|Xs], Y, Kept) :- ( X \= Y -> Kept = [X|Rest] ; Kept = Rest ), delete(Xs, Y, Rest).
subtract([], _, []).
subtract([X|Xs], Ys, Kept) :-
    ( memberchk(X, Ys) -> Kept = Rest ; Kept = [X|Rest] ), subtract(Xs, Ys, Rest).
intersection([], _, []).
intersection([X|Xs], Ys, Both) :-
    ( memberchk(X, Ys) -> Both = [X|Rest] ; Both = Rest ), intersection(Xs, Ys, Rest).
union(Xs, Ys, Either) :- subtract(Xs, Ys, Only), append(Only, Ys, Either).
subset([], _).
subset([X|Xs], Ys) :- memberchk(X, Ys), subset(Xs, Ys).
list_to_set([], []).
list_to_set([X|Xs], [X|Set]) :- exclude(==(X), Xs, Rest), list_to_set(Rest, Set).
list_to_ord_set(List, Set) :- sort(List, Set).
ord_union(Xs, Ys, Set) :- append(Xs, Ys, List), sort(List, Set).
ord_subtract(Xs, Ys, Set) :- subtract(Xs, Ys, Set).
ord_memberchk(X, Set) :- member(Y, Set), X == Y, !.
is_set(List) :- is_list(List), sort(List, Sorted), same_length(List, Sorted).

% Applying a goal

maplist(Goal, Xs) :- '$map'(Xs, Goal).
maplist(Goal, Xs, Ys) :- '$map'(Xs, Ys, Goal).
maplist(Goal, Xs, Ys, Zs) :- '$map'(Xs, Ys, Zs, Goal).
'$map'([], _).
'$map'([X|Xs], Goal) :- call(Goal, X), '$map'(Xs, Goal).
'$map'([], [], _).
'$map'([X|Xs], [Y|Ys], Goal) :- call(Goal, X, Y), '$map'(Xs, Ys, Goal).
'$map'([], [], [], _).
'$map'([X|Xs], [Y|Ys], [Z|Zs], Goal) :- call(Goal, X, Y, Z), '$map'(Xs, Ys, Zs, Goal).
foldl(Goal, Xs, Start, End) :- '$fold'(Xs, Goal, Start, End).
'$fold'([], _, End, End).
'$fold'([X|Xs], Goal, Start, End) :- call(Goal, X, Start, Next), '$fold'(Xs, Goal, Next, End).
include(Goal, Xs, In) :- partition(Goal, Xs, In, _).
exclude(Goal, Xs, Out) :- partition(Goal, Xs, _, Out).
partition(Goal, Xs, In, Out) :- '$partition'(Xs, Goal, In, Out).
'$partition'([], _, [], []).
'$partition'([X|Xs], Goal, In, Out) :-
    ( call(Goal, X) -> In = [X|Ins], Out = Outs ; In = Ins, Out = [X|Outs] ),
    '$partition'(Xs, Goal, Ins, Outs).
