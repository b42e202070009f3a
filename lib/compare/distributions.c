#include "compare/distributions.h"

#include <float.h>
#include <math.h>

/* lgamma() writes to a global. */
static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

static double log_beta(double a, double b)
{
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b);
}

/* The j-th numerator of the continued fraction 1 + d1/(1 + d2/(1 + ...)); DLMF 8.17.23. */
static double beta_term(int j, double x, double a, double b)
{
    int m = j / 2;
    double numerator = j % 2 ? -(a + m) * (a + b + m) : m * (b - m);
    return numerator * x / ((a + j - 1) * (a + j));
}

/* By Lentz's method, which takes about sqrt(a + b) steps at worst. */
static double beta_fraction(double x, double a, double b)
{
    enum { MOST_STEPS = 100000 };
    const double tiny = 1e-300;
    double value = 1, upper = 1, lower = 0;
    for (int j = 1; j < MOST_STEPS; j++) {
        double term = beta_term(j, x, a, b);
        upper = 1 + term / upper;
        lower = 1 + term * lower;
        upper = fabs(upper) < tiny ? tiny : upper;
        lower = 1 / (fabs(lower) < tiny ? tiny : lower);
        value *= upper * lower;
        if (fabs(upper * lower - 1) < 8 * DBL_EPSILON)
            break;
    }
    return value;
}

double beta_probability(double x, double a, double b)
{
    if (x <= 0 || x >= 1)
        return x >= 1;
    double front = exp(a * log(x) + b * log1p(-x) - log_beta(a, b));
    /* The fraction converges quickly only below the mean. */
    if (x < (a + 1) / (a + b + 2))
        return front / (a * beta_fraction(x, a, b));
    return 1 - front / (b * beta_fraction(1 - x, b, a));
}

double student_tails(double t, double freedom)
{
    return beta_probability(freedom / (freedom + t * t), freedom / 2, 0.5);
}

static double student_density(double t, double freedom)
{
    return exp(-(freedom + 1) / 2 * log1p(t * t / freedom) - log_beta(freedom / 2, 0.5)) /
           sqrt(freedom);
}

double student_quantile(double tails, double freedom)
{
    /* The tails are convex, so Newton's steps from zero approach the root from below. */
    double t = 0, step = 1;
    for (int i = 0; i < 200 && step > 1e-10 * t; i++) {
        step = (student_tails(t, freedom) - tails) / (2 * student_density(t, freedom));
        t += step;
    }
    return t;
}

/* Both climb by recurrence to where the asymptotic series is good; DLMF 5.11.2 and 5.15.8. */
enum { SERIES_FROM = 10 };

double digamma(double x)
{
    double sum = 0;
    while (x < SERIES_FROM)
        sum -= 1 / x++;
    double r = 1 / (x * x);
    return sum + log(x) - 0.5 / x - r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r / 240)));
}

double trigamma(double x)
{
    double sum = 0;
    while (x < SERIES_FROM) {
        sum += 1 / (x * x);
        x++;
    }
    double r = 1 / (x * x);
    return sum + (1 + 0.5 / x + r * (1.0 / 6 - r * (1.0 / 30 - r * (1.0 / 42 - r / 30)))) / x;
}
