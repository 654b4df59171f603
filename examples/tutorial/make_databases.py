"""Writes crm.sqlite and shop.sqlite: 500 invented customers each, of whom 400 are in both."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta
from random import Random

FIRST = (
    "Ada Ben Cleo Dev Elif Femi Greta Hugo Ines Jon Kira Liam Mei Noor Omar Pia Raj Sara Tom Uma"
)
STARTS = "Ash Black Brad Brook Cald Fair Hart Holl King Mars Nor Pem Red Stan Thorn West Whit Win"
ENDS = "bury by croft field ford ley more ridge ton well wick worth"
TOWNS = "Bath Derby Dundee Exeter Leeds Norwich Swansea York"
CRM = """
CREATE TABLE customers (
    id INTEGER PRIMARY KEY, name TEXT, email TEXT, phone TEXT, born DATE, town TEXT, updated DATE);
CREATE TABLE invoices (order_no TEXT PRIMARY KEY, customer REFERENCES customers, amount REAL);
"""
SHOP = """
CREATE TABLE accounts (
    id INTEGER PRIMARY KEY, full_name TEXT, login TEXT, mobile TEXT, dob TEXT, city TEXT,
    last_seen DATE);
CREATE TABLE orders (order_no TEXT PRIMARY KEY, account REFERENCES accounts, total REAL);
"""
random = Random(0)


def pick(words):
    return random.choice(words.split())


def day(first_year, years):
    return date(first_year, 1, 1) + timedelta(random.randrange(365 * years))


def sometimes(value, other, share):
    return other if random.random() < share else value


def person():
    first, last = pick(FIRST), pick(STARTS) + pick(ENDS)
    email = f"{first}.{last}{random.randrange(100)}@mail.example".lower()
    orders = [
        (f"SO{random.randrange(10**8):08}", random.randrange(500, 30_000) / 100)
        for _ in range(random.randrange(3))
    ]
    phone = f"07{random.randrange(10**9):09}"
    return f"{first} {last}", email, phone, day(1950, 50), pick(TOWNS), orders


def in_crm(name, email, phone, born, town):
    return name, sometimes(email, None, 0.2), phone, str(born), town, str(day(2020, 5))


def in_shop(name, email, phone, born, town):
    slip = random.randrange(1, len(name))
    return (
        sometimes(name, name[:slip] + name[slip + 1 :], 0.2),
        sometimes(email, f"{name[:3].lower()}{random.randrange(9999)}@web.example", 0.3),
        sometimes(f"{phone[:5]} {phone[5:]}", None, 0.4),
        sometimes(f"{born:%d/%m/%Y}", None, 0.4),
        sometimes(town, pick(TOWNS), 0.1).upper(),
        str(day(2021, 5)),
    )


def write(path, schema, tables, people, record):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(schema)
        for key, (*facts, orders) in enumerate(random.sample(people, len(people)), 1):
            row = key, *record(*facts)
            database.execute(f"INSERT INTO {tables[0]} VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            rows = [(number, key, amount) for number, amount in orders]
            database.executemany(f"INSERT INTO {tables[1]} VALUES (?, ?, ?)", rows)


everyone = [person() for _ in range(600)]
write("crm.sqlite", CRM, ("customers", "invoices"), everyone[:500], in_crm)
write("shop.sqlite", SHOP, ("accounts", "orders"), everyone[100:], in_shop)
