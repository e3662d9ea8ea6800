"""The shopper simulator. It knows nothing of the database, and one seed gives one year."""
