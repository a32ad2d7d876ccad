BEGIN;
SET search_path = public, library;
ALTER TABLE authors ADD COLUMN born date, ALTER COLUMN joined SET NOT NULL, ALTER COLUMN joined DROP DEFAULT;
ALTER TABLE authors ALTER COLUMN name TYPE text, ALTER COLUMN born SET DEFAULT '1900-01-01';
ALTER TABLE authors RENAME COLUMN born TO birthday;
ALTER TABLE books DROP CONSTRAINT books_pkey, ADD PRIMARY KEY (id), DROP COLUMN pages;
ALTER TABLE loans ADD CONSTRAINT loans_book FOREIGN KEY (book_id) REFERENCES books (id);
ALTER TABLE names RENAME TO pen_names;
ALTER INDEX authors_name RENAME TO authors_lower_name;
ALTER TYPE genre ADD VALUE 'poem';
UPDATE authors SET birthday = NULL;
DELETE FROM authors WHERE id < 0;
SELECT setval('authors_id_seq', 10);
DO $$
DECLARE
    name text := 'authors';
BEGIN
    IF NOT EXISTS (SELECT 1 FROM information_schema.columns WHERE table_name = 'authors' AND column_name = 'bio') THEN
        EXECUTE format('ALTER TABLE %I ADD COLUMN bio text', name);
    END IF;
EXCEPTION WHEN duplicate_column THEN NULL;
END $$;
DROP TRIGGER touch ON authors;
DROP FUNCTION touch;
DROP VIEW shelf;
DROP INDEX IF EXISTS authors_lower_name;
DROP TABLE pen_names CASCADE;
COMMIT;
