/* The distribution functions that the tests of significance need. */
#pragma once

/* The regularised incomplete beta function: the chance that Beta(a, b) is at most x. */
double beta_probability(double x, double a, double b);

/* The chance that Student's t is further from zero than `t`. `freedom` need not be whole. */
double student_tails(double t, double freedom);

/* The t that has that chance in its two tails together. */
double student_quantile(double tails, double freedom);

/* The first and second derivatives of the logarithm of the gamma function, for x above zero. */
double digamma(double x);
double trigamma(double x);
