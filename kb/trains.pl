% Which trains go east? A made-up set in the manner of Michalski's trains. Each train has several
% cars, so no one row of a table could describe it.
%
% Expected:
%   eastbound(A) :- has_car(A,B), short(B), roof(B,closed).

:- discontiguous has_car/2, short/1, long/1, roof/2, wheels/2, load/2.

has_car(t1, t1a).  short(t1a).  roof(t1a, open).  wheels(t1a, 2).  load(t1a, timber).
has_car(t1, t1b).  long(t1b).  roof(t1b, open).  wheels(t1b, 3).  load(t1b, timber).
has_car(t1, t1c).  short(t1c).  roof(t1c, closed).  wheels(t1c, 3).  load(t1c, grain).
has_car(t1, t1d).  long(t1d).  roof(t1d, peaked).  wheels(t1d, 2).  load(t1d, timber).

has_car(t2, t2a).  long(t2a).  roof(t2a, peaked).  wheels(t2a, 2).  load(t2a, coal).
has_car(t2, t2b).  short(t2b).  roof(t2b, open).  wheels(t2b, 2).  load(t2b, coal).
has_car(t2, t2c).  long(t2c).  roof(t2c, closed).  wheels(t2c, 2).  load(t2c, timber).

has_car(t3, t3a).  long(t3a).  roof(t3a, peaked).  wheels(t3a, 3).  load(t3a, coal).
has_car(t3, t3b).  long(t3b).  roof(t3b, open).  wheels(t3b, 2).  load(t3b, grain).
has_car(t3, t3c).  short(t3c).  roof(t3c, closed).  wheels(t3c, 3).  load(t3c, grain).

has_car(t4, t4a).  long(t4a).  roof(t4a, closed).  wheels(t4a, 3).  load(t4a, coal).
has_car(t4, t4b).  long(t4b).  roof(t4b, open).  wheels(t4b, 2).  load(t4b, coal).
has_car(t4, t4c).  short(t4c).  roof(t4c, open).  wheels(t4c, 2).  load(t4c, coal).

has_car(t5, t5a).  short(t5a).  roof(t5a, peaked).  wheels(t5a, 3).  load(t5a, coal).
has_car(t5, t5b).  short(t5b).  roof(t5b, peaked).  wheels(t5b, 2).  load(t5b, grain).
has_car(t5, t5c).  short(t5c).  roof(t5c, closed).  wheels(t5c, 2).  load(t5c, coal).
has_car(t5, t5d).  long(t5d).  roof(t5d, closed).  wheels(t5d, 3).  load(t5d, coal).

has_car(t6, t6a).  short(t6a).  roof(t6a, open).  wheels(t6a, 2).  load(t6a, timber).
has_car(t6, t6b).  long(t6b).  roof(t6b, open).  wheels(t6b, 2).  load(t6b, timber).
has_car(t6, t6c).  long(t6c).  roof(t6c, open).  wheels(t6c, 3).  load(t6c, timber).

has_car(t7, t7a).  short(t7a).  roof(t7a, closed).  wheels(t7a, 2).  load(t7a, coal).
has_car(t7, t7b).  long(t7b).  roof(t7b, open).  wheels(t7b, 2).  load(t7b, grain).

has_car(t8, t8a).  short(t8a).  roof(t8a, peaked).  wheels(t8a, 2).  load(t8a, timber).
has_car(t8, t8b).  long(t8b).  roof(t8b, peaked).  wheels(t8b, 2).  load(t8b, grain).
has_car(t8, t8c).  long(t8c).  roof(t8c, closed).  wheels(t8c, 3).  load(t8c, coal).

has_car(t9, t9a).  long(t9a).  roof(t9a, closed).  wheels(t9a, 2).  load(t9a, timber).
has_car(t9, t9b).  short(t9b).  roof(t9b, closed).  wheels(t9b, 3).  load(t9b, grain).
has_car(t9, t9c).  short(t9c).  roof(t9c, open).  wheels(t9c, 2).  load(t9c, grain).
has_car(t9, t9d).  short(t9d).  roof(t9d, closed).  wheels(t9d, 3).  load(t9d, coal).

has_car(t10, t10a).  long(t10a).  roof(t10a, peaked).  wheels(t10a, 2).  load(t10a, grain).
has_car(t10, t10b).  long(t10b).  roof(t10b, closed).  wheels(t10b, 2).  load(t10b, coal).

has_car(t11, t11a).  short(t11a).  roof(t11a, open).  wheels(t11a, 3).  load(t11a, timber).
has_car(t11, t11b).  short(t11b).  roof(t11b, closed).  wheels(t11b, 2).  load(t11b, coal).

has_car(t12, t12a).  long(t12a).  roof(t12a, open).  wheels(t12a, 2).  load(t12a, coal).
has_car(t12, t12b).  long(t12b).  roof(t12b, peaked).  wheels(t12b, 2).  load(t12b, timber).
has_car(t12, t12c).  long(t12c).  roof(t12c, open).  wheels(t12c, 3).  load(t12c, coal).

has_car(t13, t13a).  long(t13a).  roof(t13a, closed).  wheels(t13a, 2).  load(t13a, coal).
has_car(t13, t13b).  short(t13b).  roof(t13b, closed).  wheels(t13b, 2).  load(t13b, coal).
has_car(t13, t13c).  short(t13c).  roof(t13c, closed).  wheels(t13c, 2).  load(t13c, timber).
has_car(t13, t13d).  long(t13d).  roof(t13d, peaked).  wheels(t13d, 2).  load(t13d, grain).

has_car(t14, t14a).  short(t14a).  roof(t14a, peaked).  wheels(t14a, 2).  load(t14a, timber).
has_car(t14, t14b).  long(t14b).  roof(t14b, closed).  wheels(t14b, 2).  load(t14b, coal).
has_car(t14, t14c).  short(t14c).  roof(t14c, peaked).  wheels(t14c, 2).  load(t14c, grain).

has_car(t15, t15a).  short(t15a).  roof(t15a, open).  wheels(t15a, 2).  load(t15a, grain).
has_car(t15, t15b).  short(t15b).  roof(t15b, closed).  wheels(t15b, 3).  load(t15b, timber).
has_car(t15, t15c).  long(t15c).  roof(t15c, open).  wheels(t15c, 2).  load(t15c, coal).

has_car(t16, t16a).  short(t16a).  roof(t16a, peaked).  wheels(t16a, 2).  load(t16a, timber).
has_car(t16, t16b).  short(t16b).  roof(t16b, open).  wheels(t16b, 2).  load(t16b, grain).
has_car(t16, t16c).  long(t16c).  roof(t16c, peaked).  wheels(t16c, 3).  load(t16c, coal).
has_car(t16, t16d).  short(t16d).  roof(t16d, open).  wheels(t16d, 3).  load(t16d, timber).

has_car(t17, t17a).  short(t17a).  roof(t17a, peaked).  wheels(t17a, 3).  load(t17a, timber).
has_car(t17, t17b).  long(t17b).  roof(t17b, peaked).  wheels(t17b, 2).  load(t17b, timber).
has_car(t17, t17c).  short(t17c).  roof(t17c, closed).  wheels(t17c, 2).  load(t17c, coal).
has_car(t17, t17d).  long(t17d).  roof(t17d, peaked).  wheels(t17d, 3).  load(t17d, grain).

has_car(t18, t18a).  long(t18a).  roof(t18a, closed).  wheels(t18a, 2).  load(t18a, grain).
has_car(t18, t18b).  short(t18b).  roof(t18b, open).  wheels(t18b, 3).  load(t18b, coal).
has_car(t18, t18c).  long(t18c).  roof(t18c, peaked).  wheels(t18c, 2).  load(t18c, grain).

has_car(t19, t19a).  short(t19a).  roof(t19a, closed).  wheels(t19a, 2).  load(t19a, coal).
has_car(t19, t19b).  long(t19b).  roof(t19b, peaked).  wheels(t19b, 2).  load(t19b, coal).
has_car(t19, t19c).  short(t19c).  roof(t19c, open).  wheels(t19c, 2).  load(t19c, coal).

has_car(t20, t20a).  short(t20a).  roof(t20a, open).  wheels(t20a, 2).  load(t20a, timber).
has_car(t20, t20b).  short(t20b).  roof(t20b, open).  wheels(t20b, 2).  load(t20b, coal).

pos(eastbound(t1)).   pos(eastbound(t3)).   pos(eastbound(t5)).   pos(eastbound(t7)).
pos(eastbound(t9)).   pos(eastbound(t11)).  pos(eastbound(t13)).  pos(eastbound(t15)).
pos(eastbound(t17)).  pos(eastbound(t19)).

neg(eastbound(t2)).   neg(eastbound(t4)).   neg(eastbound(t6)).   neg(eastbound(t8)).
neg(eastbound(t10)).  neg(eastbound(t12)).  neg(eastbound(t14)).  neg(eastbound(t16)).
neg(eastbound(t18)).  neg(eastbound(t20)).
