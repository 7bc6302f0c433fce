-- 95% intervals for paired differences, and for a ratio of two. Figures are on the scale of 0 to 100.

-- An instruction's distance from its task's mean, scaled so that its square is unbiased.
-- Alone in its task, it is measured from the mean of all tasks.
create temp macro residual(figure, task_mean, overall_mean, n_in_task) as
    if(n_in_task > 1, (figure - task_mean) * sqrt(n_in_task / (n_in_task - 1)), figure - overall_mean);

-- An aggregate: variance that is assumed rather than seen, so that equal differences do not pass for certainty.
create temp macro assumed_variance(weight, distance) as
    20000 * avg(weight ^ 2) / (1 + sum(distance ^ 2) / 10000);

-- Fieller's limit for top / bottom, where k is the squared quantile and side is -1 or 1.
-- There is none unless the bottom is clearly above 0.
create temp macro fieller_limit(top, bottom, top_variance, bottom_variance, covariance, k, side) as
    case when bottom > 0 and bottom ^ 2 > k * bottom_variance then
        (
            top * bottom - k * covariance + side * sqrt(greatest(
                (top * bottom - k * covariance) ^ 2
                - (bottom ^ 2 - k * bottom_variance) * (top ^ 2 - k * top_variance),
                0
            ))
        ) / (bottom ^ 2 - k * bottom_variance)
    end;
