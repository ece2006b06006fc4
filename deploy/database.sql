-- For psql, as a superuser, with the new role's password in KEEPWELL_DATABASE_PASSWORD.
\set ON_ERROR_STOP on
\getenv password KEEPWELL_DATABASE_PASSWORD

CREATE ROLE keepwell LOGIN PASSWORD :'password';
CREATE DATABASE keepwell OWNER keepwell ENCODING 'UTF8' TEMPLATE template0;
REVOKE CONNECT ON DATABASE keepwell FROM PUBLIC;

\connect keepwell
CREATE EXTENSION vector;
