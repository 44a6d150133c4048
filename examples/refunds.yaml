values:
  days: {ask: How many days ago was the item bought?, type: number}
atoms:
  damaged: {text: the item arrived damaged, if_unstated: false}
  unopened: Is the item unopened?
outcomes:
  review: price > 500
  refund: damaged OR (unopened AND days <= 30)
  deny: otherwise
examples:
  - text: The lamp arrived broken.
    columns: {price: 40}
    expect: refund
  - text: I bought the kettle 45 days ago. It is still unopened.
    columns: {price: 30}
    expect: deny
  - text: The kettle is still unopened.
    columns: {price: 30}
    expect: unsure
  - columns: {price: 900}
    expect: review
