"""The orders of Pratapa and Choudhury (2021), "Comparing Grammatical Theories of Code-Mixing"."""
