"""The texts of the collection that the export tests share."""

BIRDS = (
    "Kiwi are flightless birds of New Zealand. The bird has loose feathers, tiny wings and a long beak with nostrils "
    "at its tip. Like other ground birds it nests in a burrow, where the female lays one very large egg. The chicks "
    "hatch with full plumage and soon forage alone. Ornithologists count five species of these nocturnal birds, and "
    "birdwatchers often hear their calls in the forest after dusk."
)
TAXES = (
    "Income tax is charged on wages, dividends and rent. Each taxpayer files a yearly return with the revenue office, "
    "and may deduct pension payments and mortgage interest from the taxable amount. Companies pay corporation tax on "
    "their profits, and auditors check the accounts. Late payment brings penalties, which a tribunal can reduce on "
    "appeal if the invoices and receipts were kept in good order."
)
NASTY = '=1+1 Māori "quoted" </title><script>alert(1)</script> \\ ]]> & \x1b[31m\nER  - \n--- @prefix <x> .'
HEAD = (
    '<meta name="citation_author" content="Müller, A."><meta name="citation_author" content="Ōta, B.">'
    '<meta name="citation_publication_date" content="2020/03/04"><meta name="citation_doi" content="10.1234/kiwi">'
    '<meta name="citation_journal_title" content="Bird Notes"><meta name="robots" content="noarchive">'
    '<link rel="license" href="https://creativecommons.org/licenses/by/4.0/">'
)
