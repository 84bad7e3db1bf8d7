! Each of `works` by the intrinsics, in the precision of x, y, b and r.
select case (work)
case (1, 6, 10); r = [sum(x)]
case (2, 7); r = [sum(x * y)]
case (3, 8); r = [sqrt(sum(x**2))]
case (4); r = [sum((x - sum(x) / size(x))**2) / size(x)]
case (5); r = [maxval(x)]
case (9); r = [sum(x(2:size(x, 1) - 1, 2:))]
case (11); r = sum(x, 1)
case (12); r = sum(x, 2)
case (13); r = [sum(x, mask=sea)]
case (14); r = sum(x, 1, sea)
case (15); r = sum(x, 2, sea)
case (16); r = reshape(matmul(x, b), [size(x, 1) * factors])
end select
