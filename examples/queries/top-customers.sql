SELECT name, tags, count(*) AS orders, sum(price) AS revenue
FROM orders JOIN customers ON id = customer_id
WHERE day >= $since AND status = $status
GROUP BY ALL ORDER BY revenue DESC LIMIT $count
