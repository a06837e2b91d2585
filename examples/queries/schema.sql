CREATE TABLE customers (id BIGINT PRIMARY KEY, name VARCHAR NOT NULL, tags VARCHAR[]);
CREATE TABLE orders (customer_id BIGINT NOT NULL, day DATE NOT NULL, status ENUM('open', 'paid') NOT NULL, price DECIMAL(9,2));
