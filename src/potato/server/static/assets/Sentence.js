import{f as e}from"./app.js";function i({text:n,class:r}){const o=n.split("`");return e("p",{class:r,children:o.map((s,c)=>c%2?e("code",{children:s},c):s)})}export{i as S};
