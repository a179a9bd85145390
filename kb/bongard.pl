% A Bongard problem: scenes with any number of shapes, some inside others. What do the positive
% scenes share?
%
% Expected:
%   scene(A) :- contains(A,B), triangle(B), inside(B,C), circle(C).

:- discontiguous contains/2, circle/1, square/1, triangle/1, inside/2.

contains(s1, s1a).  circle(s1a).
contains(s1, s1b).  triangle(s1b).
contains(s1, s1c).  square(s1c).  inside(s1c, s1d).
contains(s1, s1d).  triangle(s1d).  inside(s1d, s1e).
contains(s1, s1e).  circle(s1e).

contains(s2, s2a).  square(s2a).  inside(s2a, s2b).
contains(s2, s2b).  triangle(s2b).
contains(s2, s2c).  circle(s2c).  inside(s2c, s2d).
contains(s2, s2d).  square(s2d).

contains(s3, s3a).  triangle(s3a).
contains(s3, s3b).  triangle(s3b).  inside(s3b, s3c).
contains(s3, s3c).  circle(s3c).

contains(s4, s4a).  circle(s4a).  inside(s4a, s4b).
contains(s4, s4b).  circle(s4b).  inside(s4b, s4c).
contains(s4, s4c).  triangle(s4c).
contains(s4, s4d).  circle(s4d).

contains(s5, s5a).  triangle(s5a).  inside(s5a, s5b).
contains(s5, s5b).  circle(s5b).
contains(s5, s5c).  circle(s5c).  inside(s5c, s5d).
contains(s5, s5d).  square(s5d).

contains(s6, s6a).  triangle(s6a).
contains(s6, s6b).  circle(s6b).
contains(s6, s6c).  triangle(s6c).  inside(s6c, s6d).
contains(s6, s6d).  square(s6d).

contains(s7, s7a).  triangle(s7a).  inside(s7a, s7b).
contains(s7, s7b).  circle(s7b).  inside(s7b, s7c).
contains(s7, s7c).  square(s7c).

contains(s8, s8a).  triangle(s8a).  inside(s8a, s8b).
contains(s8, s8b).  triangle(s8b).  inside(s8b, s8c).
contains(s8, s8c).  square(s8c).
contains(s8, s8d).  circle(s8d).

contains(s9, s9a).  triangle(s9a).  inside(s9a, s9b).
contains(s9, s9b).  circle(s9b).  inside(s9b, s9c).
contains(s9, s9c).  triangle(s9c).
contains(s9, s9d).  triangle(s9d).

contains(s10, s10a).  square(s10a).  inside(s10a, s10b).
contains(s10, s10b).  circle(s10b).
contains(s10, s10c).  square(s10c).
contains(s10, s10d).  triangle(s10d).  inside(s10d, s10e).
contains(s10, s10e).  square(s10e).

contains(s11, s11a).  triangle(s11a).
contains(s11, s11b).  circle(s11b).
contains(s11, s11c).  circle(s11c).
contains(s11, s11d).  triangle(s11d).  inside(s11d, s11e).
contains(s11, s11e).  circle(s11e).

contains(s12, s12a).  triangle(s12a).
contains(s12, s12b).  square(s12b).  inside(s12b, s12c).
contains(s12, s12c).  circle(s12c).

contains(s13, s13a).  circle(s13a).  inside(s13a, s13b).
contains(s13, s13b).  triangle(s13b).  inside(s13b, s13c).
contains(s13, s13c).  circle(s13c).
contains(s13, s13d).  square(s13d).  inside(s13d, s13e).
contains(s13, s13e).  triangle(s13e).

contains(s14, s14a).  circle(s14a).  inside(s14a, s14b).
contains(s14, s14b).  square(s14b).  inside(s14b, s14c).
contains(s14, s14c).  triangle(s14c).

contains(s15, s15a).  triangle(s15a).
contains(s15, s15b).  triangle(s15b).  inside(s15b, s15c).
contains(s15, s15c).  circle(s15c).

contains(s16, s16a).  triangle(s16a).  inside(s16a, s16b).
contains(s16, s16b).  square(s16b).  inside(s16b, s16c).
contains(s16, s16c).  circle(s16c).
contains(s16, s16d).  triangle(s16d).

contains(s17, s17a).  square(s17a).  inside(s17a, s17b).
contains(s17, s17b).  triangle(s17b).  inside(s17b, s17c).
contains(s17, s17c).  circle(s17c).

contains(s18, s18a).  circle(s18a).  inside(s18a, s18b).
contains(s18, s18b).  circle(s18b).  inside(s18b, s18c).
contains(s18, s18c).  circle(s18c).  inside(s18c, s18d).
contains(s18, s18d).  square(s18d).
contains(s18, s18e).  triangle(s18e).

contains(s19, s19a).  triangle(s19a).  inside(s19a, s19b).
contains(s19, s19b).  circle(s19b).  inside(s19b, s19c).
contains(s19, s19c).  square(s19c).  inside(s19c, s19d).
contains(s19, s19d).  circle(s19d).

contains(s20, s20a).  triangle(s20a).
contains(s20, s20b).  circle(s20b).  inside(s20b, s20c).
contains(s20, s20c).  square(s20c).
contains(s20, s20d).  square(s20d).

contains(s21, s21a).  triangle(s21a).  inside(s21a, s21b).
contains(s21, s21b).  circle(s21b).  inside(s21b, s21c).
contains(s21, s21c).  triangle(s21c).
contains(s21, s21d).  circle(s21d).  inside(s21d, s21e).
contains(s21, s21e).  square(s21e).

contains(s22, s22a).  triangle(s22a).
contains(s22, s22b).  square(s22b).
contains(s22, s22c).  circle(s22c).  inside(s22c, s22d).
contains(s22, s22d).  circle(s22d).
contains(s22, s22e).  circle(s22e).

contains(s23, s23a).  triangle(s23a).  inside(s23a, s23b).
contains(s23, s23b).  circle(s23b).
contains(s23, s23c).  circle(s23c).  inside(s23c, s23d).
contains(s23, s23d).  square(s23d).  inside(s23d, s23e).
contains(s23, s23e).  triangle(s23e).

contains(s24, s24a).  triangle(s24a).
contains(s24, s24b).  circle(s24b).  inside(s24b, s24c).
contains(s24, s24c).  circle(s24c).

pos(scene(s1)).   pos(scene(s3)).   pos(scene(s5)).   pos(scene(s7)).
pos(scene(s9)).   pos(scene(s11)).  pos(scene(s13)).  pos(scene(s15)).
pos(scene(s17)).  pos(scene(s19)).  pos(scene(s21)).  pos(scene(s23)).

neg(scene(s2)).   neg(scene(s4)).   neg(scene(s6)).   neg(scene(s8)).
neg(scene(s10)).  neg(scene(s12)).  neg(scene(s14)).  neg(scene(s16)).
neg(scene(s18)).  neg(scene(s20)).  neg(scene(s22)).  neg(scene(s24)).
