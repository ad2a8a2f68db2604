"""Workbooks, tables and dates, as an office keeps them."""
