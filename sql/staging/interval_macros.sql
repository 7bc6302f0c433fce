-- 95% intervals over instructions. Means, limits and variances are on the scale of 0 to 100.

-- Student's t at 97.5%: exact up to four degrees of freedom, then a Cornish-Fisher series.
create temp macro t_quantile(df) as
    case
        when df <= 4 then [12.706205, 4.302653, 3.182446, 2.776445][greatest(df, 1)]::double
        else 1.959964 + 2.372271 / df + 2.822499 / df ^ 2 + 2.555850 / df ^ 3 + 1.589534 / df ^ 4
    end;

-- The sum of squares that n instructions would have if each scored 0 or 1: the most that their mean allows.
create temp macro widest_spread(n, mean) as n * (mean / 100) * (1 - mean / 100);

-- Spread that is assumed rather than seen, so that a few equal scores do not pass for certainty.
-- It fades as evidence grows.
create temp macro assumed_spread(n, mean) as 1 / (1 + widest_spread(n, mean));

create temp macro spread(n, mean, variance, weight) as
    n * variance / 10000 + weight * assumed_spread(n, mean);

-- How many pass-or-fail trials would be as precise.
create temp macro effective_size(n, mean, variance) as
    n * (widest_spread(n, mean) + assumed_spread(n, mean)) / spread(n, mean, variance, 1);

-- Wilson's limit for a share, where k is the squared quantile over the size; side is -1 or 1.
create temp macro wilson_limit(share, k, side) as
    (share + k / 2 + side * sqrt(k * greatest(share * (1 - share), 0) + k * k / 4)) / (1 + k);

-- The list of one gives k a name. Passed directly, it is copied to each use, which is slow to plan.
create temp macro performance_limit(n, mean, variance, side) as
    [
        100 * wilson_limit(mean / 100, k, side)
        for k in [t_quantile(n - 1) ^ 2 / effective_size(n, mean, variance)]
    ][1];

-- Shrunk a little, so that two settings that agree on every instruction still leave some doubt.
create temp macro paired_correlation(n, n_in_all_tasks, covariance, spread_a, spread_b) as
    n * covariance / 10000 / sqrt(spread_a * spread_b) * n_in_all_tasks / (n_in_all_tasks + 1);

-- The limits of a ratio top / bottom of paired means, from the limits of each (Donner and Zou's MOVER).
-- They are the roots of a * x^2 - 2 * b * x + c; the lower is written so that it holds where a is 0.
create temp macro lower_root(a, b, c) as
    case when c > 1e-9 then c / (b + sqrt(greatest(b * b - a * c, 0))) else 0 end;

create temp macro upper_root(a, b, c) as (b + sqrt(greatest(b * b - a * c, 0))) / a;

create temp macro ratio_low(top, top_low, bottom, bottom_high, correlation) as
    lower_root(
        bottom_high * (2 * bottom - bottom_high),
        top * bottom - correlation * (top - top_low) * (bottom_high - bottom),
        top_low * (2 * top - top_low)
    );

create temp macro ratio_high(top, top_high, bottom, bottom_low, correlation) as
    upper_root(
        bottom_low * (2 * bottom - bottom_low),
        top * bottom - correlation * (top_high - top) * (bottom - bottom_low),
        top_high * (2 * top - top_high)
    );

-- An aggregate: the limit of an equally weighted mean of independent figures, from the limit of each.
create temp macro mean_limit(figure, figure_limit, side) as
    avg(figure) + side * sqrt(sum((figure_limit - figure) ^ 2)) / count(figure);
