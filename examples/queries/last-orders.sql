SELECT id, {'day': day, 'price': price} AS last_order
FROM customers LEFT JOIN orders ON id = customer_id
WHERE id = ANY (?)
QUALIFY row_number() OVER (PARTITION BY id ORDER BY day DESC) = 1
