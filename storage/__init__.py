"""Tables, migrations, transactions and queries."""
