import pytest
from making import plan_text

import hushtable as ht

pytestmark = pytest.mark.xdist_group("spark")


def test_after_a_join_the_limit_and_the_clamp_hold_and_a_null_key_survives(spark):
    joined = spark.sql(
        "SELECT id, x, pay, zero FROM VALUES (1, 'a', 1e6, -0.0D), (2, NULL, 0.03, 0.0D) "
        "AS people(id, x, pay, zero) LEFT JOIN (SELECT 'a' AS x FROM range(1024)) USING (x)"
    )
    text = plan_text(
        'x = { values = ["a"], missing = [] }\ncents = { from = "pay * 100", range = [0, 10] }',
        '[statistics]\nn = { count = true, by = "x" }\ns = { sum = "cents", by = "x" }',
        top="where = \"zero IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11) AND CAST(id AS TEXT) IN ('1', '2')\"",
        privacy='epsilon = 1\nperson = "id"\nmax_rows = 2',
    )
    count, total = ht.Plan(text).rehearse(joined, seed=0).figures.statistics
    assert (count.true.tolist(), total.true.tolist()) == (pytest.approx([2, 1]), pytest.approx([20, 3]))
