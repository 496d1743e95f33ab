"""The workbook in which a person types one case."""
