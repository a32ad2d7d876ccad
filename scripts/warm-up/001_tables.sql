-- The build reviews this folder, so that the saved bytecode covers the statements that most histories have.
CREATE EXTENSION IF NOT EXISTS citext;
CREATE SCHEMA library;
CREATE TYPE genre AS ENUM ('novel', 'essay');
CREATE TABLE authors (
    id serial PRIMARY KEY,
    name varchar(80) NOT NULL UNIQUE,
    joined timestamp with time zone DEFAULT now()
);
CREATE TABLE IF NOT EXISTS library.books (
    id bigint GENERATED ALWAYS AS IDENTITY,
    author_id int REFERENCES authors ON DELETE CASCADE,
    genre genre DEFAULT 'novel'::genre,
    pages numeric(6, 0) CHECK (pages > 0 AND pages IS NOT NULL),
    "Tags" text[],
    CONSTRAINT books_pkey PRIMARY KEY (id)
);
CREATE TABLE loans (book_id bigint, day date) PARTITION BY RANGE (day);
CREATE TABLE loans_2030 PARTITION OF loans FOR VALUES FROM ('2030-01-01') TO ('2031-01-01');
CREATE TABLE names AS SELECT name FROM authors;
CREATE UNIQUE INDEX authors_name ON authors (lower(name)) WHERE id > 0;
CREATE INDEX ON library.books (author_id DESC);
CREATE VIEW shelf AS SELECT * FROM library.books;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE TRIGGER touch BEFORE UPDATE ON authors FOR EACH ROW EXECUTE FUNCTION touch();
INSERT INTO authors (name) VALUES ('Anonymous') ON CONFLICT DO NOTHING;
GRANT SELECT ON authors TO public;
