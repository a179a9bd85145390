% The Prolog side of swi.py. Each print_ goal ends its output with the line "done".

:- module(judge, []).
:- use_module(library(lists)).
:- use_module(library(readutil)).
:- op(500, fy, user:(#)).
:- set_prolog_flag(encoding, utf8).
:- set_stream(user_output, encoding(utf8)).

% Aleph's directives do nothing here.
user:term_expansion((:- Directive), []) :-
    functor(Directive, Name, _),
    memberchk(Name, [modeh, modeb, mode, determination, set, lazy_evaluate]).
user:message_hook(_, warning, _).

print_terms(File) :-
    open(File, read, Stream),
    ( peek_char(Stream, '#') -> skip(Stream, 10) ; true ),
    repeat,
    read_term(Stream, Term, [module(user)]),
    (   Term == end_of_file
    ->  !, writeln(done)
    ;   print_flat(Term), declare_operators(Term), fail
    ).

declare_operators(Term) :- subsumes_term((:- op(_, _, _)), Term), !, Term = (:- Goal), @(Goal, user).
declare_operators(Term) :- Term == (:- use_module(library(clpfd))), !, user:use_module(library(clpfd)).
declare_operators(_).

print_answers(Program, File) :-
    user:consult(Program),
    read_file_to_terms(File, Goals, [module(user)]),
    forall(member(Goal, Goals), (outcome(Goal, Outcome), print_flat(Outcome))),
    writeln(done).

outcome(Goal, Outcome) :-
    catch(findall(Goal, user:Goal, Outcome), Ball, ball_outcome(Ball, Outcome)).
ball_outcome(error(Formal, _), error(Kind)) :- !, functor(Formal, Kind, _).
ball_outcome(_, error(thrown)).

print_proved(Background, Program, File) :-
    user:consult(Background),
    user:consult(Program),
    read_file_to_terms(File, Examples, []),
    forall(member(Example, Examples), print_truth(Example)),
    format("~ndone~n").

print_covered(Background, ClauseFile, File) :-
    user:consult(Background),
    read_file_to_terms(ClauseFile, Clauses, []),
    read_file_to_terms(File, Examples, []),
    forall(member(Clause, Clauses),
           (   ( Clause = (Head :- Body) -> true ; Head = Clause, Body = true ),
               assertz(user:('$covers'(Head) :- Body), Reference),
               forall(member(Example, Examples), print_truth('$covers'(Example))),
               erase(Reference),
               nl
           )),
    writeln(done).

print_truth(Goal) :-
    (   catch(call_with_inference_limit(user:Goal, 100 000 000, Result), _, fail),
        Result \== inference_limit_exceeded
    ->  write(1)
    ;   write(0)
    ).

% A term as a JSON array, in prefix order.
print_flat(Term) :-
    term_variables(Term, Variables),
    write('['), print_parts([Term], Variables), writeln(']').

print_parts([Term|Rest], Variables) :-
    print_part(Term, Variables, Arguments),
    append(Arguments, Rest, Pending),
    ( Pending == [] -> true ; write(','), print_parts(Pending, Variables) ).

print_part(Term, Variables, []) :-
    var(Term), !,
    once((nth0(N, Variables, Variable), Variable == Term)),
    format('{"var":~d}', [N]).
print_part(Term, _, []) :- integer(Term), !, write(Term).
print_part(Term, _, []) :- float(Term), !, format('{"float":~17e}', [Term]).
print_part(Term, _, []) :- string(Term), !, write('{"string":'), print_text(Term), write('}').
print_part(Term, _, []) :- atomic(Term), !, print_text(Term).
print_part(Term, _, Arguments) :-
    compound_name_arguments(Term, Name, Arguments),
    length(Arguments, Arity),
    write('['), print_text(Name), format(',~d]', [Arity]).

print_text(Text) :-
    format(codes(Codes), '~w', [Text]),
    write('"'),
    forall(member(Code, Codes),
           (   ( Code < 32 ; Code == 34 ; Code == 92 )
           ->  format('\\u~|~`0t~16r~4+', [Code])
           ;   put_code(Code)
           )),
    write('"').
